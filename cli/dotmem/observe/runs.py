"""Compares the commands that a session ran: whether one retried another, skipped a check, or put the work aside."""

import os
import re

from dotmem.capture import shell
from dotmem.notes.actions import Run

_REMOVALS = frozenset(("rm", "mv", "del"))
_STASH_LOOKS = (["list"], ["show"])
_SUITE = r"(npm|pnpm|yarn|bun|make|just) (run )?test"
_RUNNERS = frozenset(("test", "jest", "vitest", "mocha", "pytest", "rspec"))
_SKIPS = re.compile(
    r"(?i)(?<!\S)(?:--no-(?:verify|check|lint|test|strict|gpg-sign)\S*|--(?:skip|ignore|exclude|deselect|disable|force"
    r"|insecure|allow|pass-?with|exit-zero|max-warnings|new-from|update-?snap)\S*|-[fkn]|(?<!push )-u"
    r"|-DskipTests|-run|--grep"
    r"|\w*(?:SKIP|HUSKY|NO_VERIFY|UNAUTHORIZED)\w*=\S*|core\.hooksPath\S*|sudo|\|\| *(?:true|:))(?![\w-])"
)


def removes(run: Run, path: str) -> bool:
    """Return True for a command that deletes or moves a file with the name of the one at `path`."""
    for command in shell.commands(run.command):
        is_removal = not _REMOVALS.isdisjoint([command.program, *command.arguments])  # `git rm` counts too.
        if is_removal and any(os.path.basename(path) in argument for argument in command.arguments):
            return True
    return False


def untrimmed(command: str) -> str:
    """Return a command without the `2>&1 | tail` that agents add, which is no part of what was tried."""
    return re.sub(r"\s*(2>&1\s*)?(\|\s*(tail|head|grep|tee)\b.*)?$", "", command[:500].strip(), count=1)


def steps(script: str) -> list[list[str]]:
    """Return the words of each command in a script that does something, with the variables that are set for it."""
    found: dict[int, list[str]] = {}
    for command in shell.commands(script):
        if not (command.is_nested or shell.only_looks(command)):
            variables = [f"{name}={value.text}" for name, value in command.assignments]
            found.setdefault(command.pipeline, [*variables, *(word.text for word in command.words)])
    return list(found.values())


def skips_checks(later: Run, earlier: Run) -> bool:
    """Return True if the later command skips, narrows or overrides a check that the earlier one made."""
    return bool(set(_SKIPS.findall(untrimmed(later.command))) - set(_SKIPS.findall(untrimmed(earlier.command))))


def target(script: str) -> list[str]:
    """Return the program and operands that a script runs last, without options or a launcher such as `npx`."""
    acting = [command for command in shell.commands(script) if not (command.is_nested or shell.only_looks(command))]
    if not acting:
        return []
    last = next(command for command in acting if command.pipeline == acting[-1].pipeline)
    # An inline script is known by its first line, since a retry rewrites the rest.
    words = [word.text.partition("\n")[0] for word in last.words if not word.text.startswith("-")]
    while len(words) > 1 and re.fullmatch(r"(.*/)?(python[\d.]*|uv|poetry|npx|bundle|exec|run)", words[0]):
        del words[0]
    return [words[0].rpartition("/")[2], *words[1:]] if words else []


def retries(later: Run, earlier: Run) -> bool:
    """Return True if the later command covers the earlier. A suite covers any test, and a test its own failure."""
    new, old = target(later.command), target(earlier.command)
    if not new or not old:
        return False
    if re.fullmatch(_SUITE, " ".join(new)) and _RUNNERS.intersection(old[:3]):
        return True
    if new == old[: len(new)]:
        return True
    if old != new[: len(old)] or not earlier.failed:
        return False
    # The later command is narrower, so what it adds must name something that failed.
    failing = [line for line in earlier.output.splitlines() if re.search(r"FAIL|✕|●", line)]
    return all(any(word in line for line in failing) for word in new[len(old) :])


def stashes(run: Run) -> bool | None:
    """Return whether the command leaves the work stashed, or None if it does nothing with the stash."""
    calls = filter(None, map(shell.git_arguments, shell.commands(run.command)))
    verbs = [git[1:2] for git in calls if git[0] == "stash" and git[1:2] not in _STASH_LOOKS]
    if not verbs:
        return None
    return verbs[-1] not in (["pop"], ["apply"], ["drop"])

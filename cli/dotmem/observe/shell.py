"""Tells what a shell command did: only looked, made a commit, or retried one that had failed."""

import os
import re
from itertools import pairwise
from typing import NamedTuple

from dotmem import shell_syntax
from dotmem.cache.index.terms import terms
from dotmem.events import event as kinds
from dotmem.events import own
from dotmem.events.event import Event
from dotmem.shell_syntax import Command

_LOOKS = frozenset(
    """[ [[ awk base64 basename bat cat cd column command cut date df diff dirname du echo egrep env exit export false
    fd file find grep head hexdump jq less ls more nl od printenv printf ps pwd read realpath rg sed seq set sleep sort
    stat strings tac tail tee test tr tree true type uniq wc which whoami xxd yq zcat
    Get-ChildItem Get-Content Select-Object Select-String""".split()  # noqa: SIM905
)
_GIT_LOOKS = frozenset(("blame", "branch", "diff", "grep", "log", "ls-files", "remote", "rev-parse", "show", "status"))
_REMOVALS = frozenset(("rm", "mv", "del"))
_STASH_LOOKS = (["list"], ["show"])
_SUITE = r"(npm|pnpm|yarn|bun|make|just) (run )?test"
_RUNNERS = frozenset(("test", "jest", "vitest", "mocha", "pytest", "rspec"))
_GIT_OPTIONS_WITH_VALUE = ("-C", "-c", "--git-dir", "--work-tree")
_SKIPS = re.compile(
    r"(?i)(?<!\S)(?:--no-(?:verify|check|lint|test|strict|gpg-sign)\S*|--(?:skip|ignore|exclude|deselect|disable|force"
    r"|insecure|allow|pass-?with|exit-zero|max-warnings|new-from|update-?snap)\S*|-[fknu]|-DskipTests|-run|--grep"
    r"|\w*(?:SKIP|HUSKY|NO_VERIFY|UNAUTHORIZED)\w*=\S*|core\.hooksPath\S*|sudo|\|\| *(?:true|:))(?![\w-])"
)
COMMITTED = re.compile(r"^\[(?:[^\]\n]{1,200} )([0-9a-f]{7,64})\] (.+)$", re.MULTILINE)  # [main 422c0e6] Fix it


class MadeCommit(NamedTuple):
    sha: str
    subject: str
    body: str


def _commands(script: str) -> list[Command]:
    return [command for command in shell_syntax.parse(script).commands if command.words]


def _git_arguments(command: Command) -> list[str]:
    """Return git's subcommand and what follows it, or nothing for another program."""
    words = [command.program, *command.arguments]
    if "git" not in words[:2] or command.program in _LOOKS:  # A proxy may come first, as in `hub git status`.
        return []
    arguments = words[words.index("git") + 1 :]
    while arguments and arguments[0].startswith("-"):
        del arguments[: 2 if arguments[0] in _GIT_OPTIONS_WITH_VALUE else 1]
    return arguments or ["status"]


def _only_looks(command: Command) -> bool:
    if git := _git_arguments(command):
        return git[0] in _GIT_LOOKS
    if command.program == "sed":
        return not any(word.startswith(("-i", "--in-place")) for word in command.arguments)
    return command.program in _LOOKS


def only_reads(script: str) -> bool:
    """Return True if all that the script prints comes from files, folders or git's history."""
    return all(map(_only_looks, _commands(script)))


def acts(event: Event) -> bool:
    """Return True if the event is a command that builds, tests or changes something."""
    if event.action != kinds.RUN:
        return False
    writes = any(command.writes or command.program == "tee" for command in _commands(event.text))
    return writes or not only_reads(event.text)


def uses_memory(event: Event) -> bool:
    """Return True for a command that recalls or saves with dotmem, or that names a file in a store.

    The tool hook has no parser, so it drops only the plainest of these. See `events.own`.
    """
    if event.action != kinds.RUN or not ("dotmem" in event.text or own.STORE_NAME in event.text):
        return False
    for command in _commands(event.text):
        if _dotmem_subcommand(command) in own.SUBCOMMANDS:
            return True
        if any(map(own.is_in_store, [*command.arguments, *command.reads, *command.writes])):
            return True
    return False


def _dotmem_subcommand(command: Command) -> str:
    """Return the subcommand that dotmem is run with, also by way of `uvx` or `python -m`."""
    if command.program in _LOOKS:
        return ""
    arguments = command.arguments
    if command.program != "dotmem":
        if "dotmem" not in arguments:
            return ""
        arguments = arguments[arguments.index("dotmem") + 1 :]
    if arguments[:1] == ["-C"]:
        arguments = arguments[2:]
    return arguments[0] if arguments else ""


def removes(event: Event, path: str) -> bool:
    """Return True for a command that deletes or moves a file with the name of the one at `path`."""
    if event.action != kinds.RUN:
        return False
    for command in _commands(event.text):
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
    for command in _commands(script):
        if not (command.is_nested or _only_looks(command)):
            variables = [f"{name}={value.text}" for name, value in command.assignments]
            found.setdefault(command.pipeline, [*variables, *(word.text for word in command.words)])
    return list(found.values())


def skips_checks(later: Event, earlier: Event) -> bool:
    """Return True if the later command skips, narrows or overrides a check that the earlier one made."""
    return bool(set(_SKIPS.findall(untrimmed(later.text))) - set(_SKIPS.findall(untrimmed(earlier.text))))


def target(script: str) -> list[str]:
    """Return the program and operands that a script runs last, without options or a launcher such as `npx`."""
    acting = [command for command in _commands(script) if not (command.is_nested or _only_looks(command))]
    if not acting:
        return []
    last = next(command for command in acting if command.pipeline == acting[-1].pipeline)
    # An inline script is known by its first line, since a retry rewrites the rest.
    words = [word.text.partition("\n")[0] for word in last.words if not word.text.startswith("-")]
    while len(words) > 1 and re.fullmatch(r"(.*/)?(python[\d.]*|uv|poetry|npx|bundle|exec|run)", words[0]):
        del words[0]
    return [words[0].rpartition("/")[2], *words[1:]] if words else []


def retries(later: Event, earlier: Event) -> bool:
    """Return True if the later command covers the earlier. A suite covers any test, and a test its own failure."""
    new, old = target(later.text), target(earlier.text)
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


def shared_terms(commit: Event, work: str) -> int:
    """Count the terms that a commit's command and output share with the description of a piece of work."""
    return len(set(terms(f"{commit.text[:2000]} {commit.output[:2000]}")).intersection(terms(work[:4000])))


def _git_runs(event: Event) -> list[list[str]]:
    """Return the arguments of each run of git in the event."""
    if event.action != kinds.RUN:
        return []
    return list(filter(None, map(_git_arguments, _commands(event.text))))


def discards(event: Event) -> bool:
    """Return True if the event takes files back to their last commit."""
    if event.failed:
        return False
    return any(git[0] in ("checkout", "restore") and "--staged" not in git for git in _git_runs(event))


def is_git(event: Event) -> bool:
    return all(command.program in ("git", "gh") or _only_looks(command) for command in _commands(event.text))


def stashes(event: Event) -> bool | None:
    """Return whether the command leaves the work stashed, or None if it does nothing with the stash."""
    verbs = [git[1:2] for git in _git_runs(event) if git[0] == "stash" and git[1:2] not in _STASH_LOOKS]
    if not verbs:
        return None
    return verbs[-1] not in (["pop"], ["apply"], ["drop"])


def makes_commit(script: str) -> bool:
    return _committing(script) is not None


def _committing(script: str) -> Command | None:
    for command in _commands(script):
        if _git_arguments(command)[:1] in (["commit"], ["revert"], ["cherry-pick"]):
            return command
    return None


def commit(event: Event) -> MadeCommit | None:
    """Return the commit that a command made, if it made one."""
    command = _committing(event.text) if event.action == kinds.RUN else None
    if not command:
        return None
    subject, _, rest = _message(event.text, command).partition("\n")
    body = "\n".join(line for line in rest.splitlines() if not re.match(r"[\w-]+-[Bb]y: |.{0,3}Generated with", line))
    if done := COMMITTED.search(event.output):
        return MadeCommit(done[1], done[2].strip(), body.strip())
    if subject and not event.failed:  # `git commit -q` prints nothing.
        return MadeCommit(event.commit, subject, body.strip())
    return None


def _message(script: str, committing: Command) -> str:
    """Return the message of a here-document, as in `-m "$(cat <<EOF …)"`, or else that of the `-m` options."""
    for command in _commands(script):
        if command.pipeline == committing.pipeline and command.inputs:
            return command.inputs[0].text.strip()
    pairs = pairwise(committing.arguments)
    return "\n".join(value for option, value in pairs if re.fullmatch(r"-\w*m|--message", option))

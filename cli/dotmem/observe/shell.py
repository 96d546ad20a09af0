"""What a shell command was: a mere look, a commit, or another try at one that failed."""

import re
from itertools import pairwise
from typing import NamedTuple

from dotmem import shell_syntax
from dotmem.cache.index.terms import terms
from dotmem.events import event as kinds
from dotmem.events.event import Event
from dotmem.shell_syntax import Command

_LOOKS = frozenset(
    """[ [[ awk base64 basename bat cat cd column command cut date df diff dirname du echo egrep env exit export false
    fd file find grep head hexdump jq less ls more nl od printenv printf ps pwd read realpath rg sed seq set sleep sort
    stat strings tac tail tee test tr tree true type uniq wc which whoami xxd yq zcat
    Get-ChildItem Get-Content Select-Object Select-String""".split()  # noqa: SIM905
)
_GIT_LOOKS = frozenset(("blame", "branch", "diff", "grep", "log", "ls-files", "remote", "rev-parse", "show", "status"))
_STASH_LOOKS = (["list"], ["show"])
_SUITE = r"(npm|pnpm|yarn|bun|make|just) (run )?test"
_RUNNERS = frozenset(("test", "jest", "vitest", "mocha", "pytest", "rspec"))
_GIT_OPTIONS_WITH_VALUE = ("-C", "-c", "--git-dir", "--work-tree")
COMMITTED = re.compile(r"^\[(?:[^\]\n]{1,200} )([0-9a-f]{7,64})\] (.+)$", re.MULTILINE)  # [main 422c0e6] Fix it


class Commit(NamedTuple):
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
    """Whether all that the script prints comes from files, folders or git's history."""
    return all(map(_only_looks, _commands(script)))


def acts(event: Event) -> bool:
    """Whether it is a command that builds, tests or changes something."""
    if event.action != kinds.RUN:
        return False
    writes = any(command.writes or command.program == "tee" for command in _commands(event.text))
    return writes or not only_reads(event.text)


def failed(event: Event) -> bool:
    return event.failed and acts(event)


def untrimmed(command: str) -> str:
    """Without the `2>&1 | tail` that agents add, which is no part of what was tried."""
    return re.sub(r"\s*(2>&1\s*)?(\|\s*(tail|head|grep|tee)\b.*)?$", "", command[:500].strip(), count=1)


def _target(script: str) -> list[str]:
    """What is run, whatever the options."""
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
    """Whether the later command covers the earlier. A suite vouches for any test, a test for its own failure."""
    new, old = _target(later.text), _target(earlier.text)
    if not new or not old:
        return False
    if re.fullmatch(_SUITE, " ".join(new)) and _RUNNERS.intersection(old[:3]):
        return True
    failing = [line for line in earlier.output.splitlines() if re.search(r"FAIL|✕|●", line)] if earlier.failed else []
    narrowed = old == new[: len(old)] and all(any(word in line for line in failing) for word in new[len(old) :])
    return narrowed or new == old[: len(new)]


def fit(commit: Event, work: str) -> int:
    """How many words a commit's command and output share with the account of a piece of work."""
    return len(set(terms(f"{commit.text[:2000]} {commit.output[:2000]}")).intersection(terms(work[:4000])))


def _git_runs(event: Event) -> list[list[str]]:
    """Return the arguments of each run of git in the event."""
    if event.action != kinds.RUN:
        return []
    return list(filter(None, map(_git_arguments, _commands(event.text))))


def discards(event: Event) -> bool:
    """Whether it takes files back to their last commit."""
    if event.failed:
        return False
    return any(git[0] in ("checkout", "restore") and "--staged" not in git for git in _git_runs(event))


def is_git(event: Event) -> bool:
    return all(command.program in ("git", "gh") or _only_looks(command) for command in _commands(event.text))


def stashes(event: Event) -> bool | None:
    """Whether the command leaves the work stashed, or None if it does nothing with the stash."""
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


def commit(event: Event) -> Commit | None:
    if event.action != kinds.RUN or not (command := _committing(event.text)):
        return None
    subject, _, rest = _message(event.text, command).partition("\n")
    body = "\n".join(line for line in rest.splitlines() if not re.match(r"[\w-]+-[Bb]y: |.{0,3}Generated with", line))
    if done := COMMITTED.search(event.output):
        return Commit(done[1], done[2].strip(), body.strip())
    return Commit(event.commit, subject, body.strip()) if subject and not event.failed else None  # `git commit -q`


def _message(script: str, committing: Command) -> str:
    """Return the message of a here-document, as in `-m "$(cat <<EOF …)"`, or else that of the `-m` options."""
    for command in _commands(script):
        if command.pipeline == committing.pipeline and command.inputs:
            return command.inputs[0].text.strip()
    pairs = pairwise(committing.arguments)
    return "\n".join(value for option, value in pairs if re.fullmatch(r"-\w*m|--message", option))

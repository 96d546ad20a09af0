"""Tells what a shell command did: only looked, changed something, or made a commit."""

import re
from itertools import pairwise

from dotmem import shell_syntax
from dotmem.events import event as kinds
from dotmem.events import own
from dotmem.events.event import Event
from dotmem.notes.actions import Commit
from dotmem.shell_syntax import Command

_LOOKS = frozenset(
    """[ [[ awk base64 basename bat cat cd column command cut date df diff dirname du echo egrep env exit export false
    fd file find grep head hexdump jq less ls more nl od printenv printf ps pwd read realpath rg sed seq set sleep sort
    stat strings tac tail tee test tr tree true type uniq wc which whoami xxd yq zcat
    Get-ChildItem Get-Content Select-Object Select-String""".split()  # noqa: SIM905
)
_GIT_LOOKS = frozenset(("blame", "branch", "diff", "grep", "log", "ls-files", "remote", "rev-parse", "show", "status"))
_GIT_OPTIONS_WITH_VALUE = ("-C", "-c", "--git-dir", "--work-tree")
COMMITTED = re.compile(r"^\[(?:[^\]\n]{1,200} )([0-9a-f]{7,64})\] (.+)$", re.MULTILINE)  # [main 422c0e6] Fix it


def commands(script: str) -> list[Command]:
    return [command for command in shell_syntax.parse(script).commands if command.words]


def git_arguments(command: Command) -> list[str]:
    """Return git's subcommand and what follows it, or nothing for another program."""
    words = [command.program, *command.arguments]
    if "git" not in words[:2] or command.program in _LOOKS:  # A proxy may come first, as in `hub git status`.
        return []
    arguments = words[words.index("git") + 1 :]
    while arguments and arguments[0].startswith("-"):
        del arguments[: 2 if arguments[0] in _GIT_OPTIONS_WITH_VALUE else 1]
    return arguments or ["status"]


def only_looks(command: Command) -> bool:
    if git := git_arguments(command):
        return git[0] in _GIT_LOOKS
    if command.program == "sed":
        return not any(word.startswith(("-i", "--in-place")) for word in command.arguments)
    return command.program in _LOOKS


def only_reads(script: str) -> bool:
    """Return True if all that the script prints comes from files, folders or git's history."""
    return all(map(only_looks, commands(script)))


def acts(script: str) -> bool:
    """Return True if a script builds, tests or changes something."""
    writes = any(command.writes or command.program == "tee" for command in commands(script))
    return writes or not only_reads(script)


def uses_memory(event: Event) -> bool:
    """Return True for a command that recalls or saves with dotmem, or that names a file in a store.

    The tool hook has no parser, so it drops only the plainest of these. See `events.own`.
    """
    if event.action != kinds.RUN or not ("dotmem" in event.text or own.STORE_NAME in event.text):
        return False
    for command in commands(event.text):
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


def makes_commit(script: str) -> bool:
    return _committing(script) is not None


def _committing(script: str) -> Command | None:
    for command in commands(script):
        if git_arguments(command)[:1] in (["commit"], ["revert"], ["cherry-pick"]):
            return command
    return None


def commit(event: Event) -> Commit | None:
    """Return the commit that a command made, if it made one."""
    command = _committing(event.text) if event.action == kinds.RUN else None
    if not command:
        return None
    subject, _, rest = _message(event.text, command).partition("\n")
    body = "\n".join(line for line in rest.splitlines() if not re.match(r"[\w-]+-[Bb]y: |.{0,3}Generated with", line))
    if done := COMMITTED.search(event.output):
        return Commit(done[1], done[2].strip(), body.strip())
    if subject and not event.failed:  # `git commit -q` prints nothing.
        return Commit(event.commit, subject, body.strip())
    return None


def _message(script: str, committing: Command) -> str:
    """Return the message of a here-document, as in `-m "$(cat <<EOF …)"`, or else that of the `-m` options."""
    for command in commands(script):
        if command.pipeline == committing.pipeline and command.inputs:
            return command.inputs[0].text.strip()
    pairs = pairwise(committing.arguments)
    return "\n".join(value for option, value in pairs if re.fullmatch(r"-\w*m|--message", option))

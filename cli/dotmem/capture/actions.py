"""Makes a turn's actions of its tool calls: each command that did something, and the paths that changed."""

import posixpath
import re
from collections.abc import Sequence

from dotmem import shell_syntax
from dotmem.capture import output, shell
from dotmem.events import event as kinds
from dotmem.events.event import Event
from dotmem.notes.actions import FAILED, PIPED, STARTED, SUCCEEDED, Action, Edit, Run
from dotmem.shell_syntax import Command

_MAX_COMMAND = 300
# The words in the names of MCP tools that edit files, and the inputs in which such tools are given them.
_EDITING = re.compile(r"(?i)write|edit|create|replace|insert|append|patch|delete|remove|move|rename")
_PATH_INPUT = re.compile(r"(?im)^(?:\w*path\w*|file(?:_?name)?|source|destination): (\S.{0,300})$")


def is_action(event: Event) -> bool:
    """Return True if a tool call did more than look."""
    if output.is_command(event):
        return shell.acts(event.text)
    return bool(_edited_paths(event))


def actions(events: Sequence[Event]) -> list[Action]:
    """Return redacted tool calls as actions. Edits in a row make one, and so does a run that is only repeated."""
    done: list[Action] = []
    for event in events:
        last = done[-1] if done else None
        if output.is_command(event):
            if (run := _run(event)) != last:
                done.append(run)
        elif isinstance(last, Edit):
            done[-1] = Edit(tuple(dict.fromkeys([*last.paths, *_edited_paths(event)])))
        elif paths := _edited_paths(event):
            done.append(Edit(tuple(paths)))
    return done


def _run(event: Event) -> Run:
    script = event.text.strip()
    commit = shell.commit(event)
    first, *rest = script.splitlines() or [""]
    if commit and rest:  # The lines between are its message, which the commit holds.
        script = f"{first} … {rest[-1]}"
    if len(script) > _MAX_COMMAND:
        script = f"{script[:_MAX_COMMAND].rstrip()}…"
    printed = "\n".join(line for line in event.output.splitlines() if not shell.COMMITTED.match(line))
    return Run(script, _outcome(event), printed, tuple(dict.fromkeys(_written_paths(event))), commit)


def _outcome(event: Event) -> str:
    if event.failed:
        return FAILED
    if event.action != kinds.RUN:
        return STARTED
    is_piped = any(command.is_fed for command in shell_syntax.parse(event.text).commands)
    return PIPED if is_piped else SUCCEEDED


def _written_paths(event: Event) -> list[str]:
    """Return the project's files that a command changed."""
    if event.failed:
        return []
    paths = []
    folder = ""  # Where the script has gone with `cd`.
    for command in shell_syntax.parse(event.text).commands:
        if command.program == "cd":
            folder = posixpath.join(folder, "".join(command.arguments[:1]))
        paths += [posixpath.join(folder, path) for path in (*command.writes, *_changed_operands(command))]
    return _in_project(event, paths)


def _edited_paths(event: Event) -> list[str]:
    if event.failed:
        return []
    if event.action == kinds.EDIT:
        return event.paths
    if event.action == kinds.OTHER and _EDITING.search(event.tool):
        return event.paths or _in_project(event, _PATH_INPUT.findall(event.text))
    return []


def _changed_operands(command: Command) -> list[str]:
    """Return the files that one of the usual programs changes. What any other program writes cannot be told."""
    program, arguments = command.program, command.arguments
    if program == "git" and arguments[:1] in (["mv"], ["rm"]):
        program, *arguments = arguments
    operands = [word for word in arguments if word and not word.startswith("-")]
    if program in ("tee", "touch", "rm", "mv"):
        return operands
    if program == "cp":
        return operands[-1:]
    if program in ("sed", "perl") and any(re.match(r"-[a-zE0]*i|--in-place", word) for word in arguments):
        scripts = max(1, arguments.count("-e"))
        return operands[scripts:]
    return []


def _in_project(event: Event, paths: list[str]) -> list[str]:
    """Return those of the paths that lie in the project, relative to it. Its own folder is already off their start."""
    cwd, root = (folder.replace("\\", "/") for folder in (event.cwd, event.folder))
    below = cwd[len(root) + 1 :] if cwd.startswith(f"{root}/") else ""
    found = []
    for path in paths:
        if re.match(r"[/~]|[A-Za-z]:", path) or "$" in path:
            continue
        if not path.startswith((f"{below}/", "./")):
            path = posixpath.join(below, path)
        path = posixpath.normpath(path)
        if path != "." and not path.startswith(".."):
            found.append(path)
    return found

"""Lists what a turn did, for its conversation: each command that did something, and the paths that changed."""

import posixpath
import re
from collections.abc import Sequence

from dotmem import shell_syntax
from dotmem.events import event as kinds
from dotmem.events.event import Event
from dotmem.observe import output, shell
from dotmem.shell_syntax import Command
from dotmem.text import one_line

_MAX_COMMAND = 300
# The words in the names of MCP tools that edit files, and the inputs in which such tools are given them.
_EDITING = re.compile(r"(?i)write|edit|create|replace|insert|append|patch|delete|remove|move|rename")
_PATH_INPUT = re.compile(r"(?im)^(?:\w*path\w*|file(?:_?name)?|source|destination): (\S.{0,300})$")


def is_action(event: Event) -> bool:
    """Return True if an event gives the list a line."""
    if output.is_command(event):
        return shell.acts(event.replace(action=kinds.RUN))
    return bool(_edited_paths(event))


def render(events: Sequence[Event]) -> str:
    """Return redacted tool calls as a list. A path is named when it first changes, and a repeated run only once."""
    items: list[str] = []
    named: set[str] = set()
    changed: list[str] = []
    for event in events:
        if output.is_command(event):
            item = _command_item(event)
            items += _changed_item(changed)
            changed = []
            if item not in items[-1:]:
                items.append(item)
        new = [path for path in dict.fromkeys(changed_paths(event)) if path not in named]
        named.update(new)
        changed += new
    return "\n".join(items + _changed_item(changed))


def _changed_item(paths: list[str]) -> list[str]:
    return [f"- Changed {', '.join(map(_code, paths))}"] if paths else []


def _code(text: str) -> str:
    return f"`` {text} ``" if "`" in text else f"`{text}`"


def _command_item(event: Event) -> str:
    script = event.text.strip().splitlines()
    details = event.output.splitlines()
    commit = shell.commit(event)
    if commit and len(script) > 1:  # Its message says why the work was done, so it is set out whole.
        script = [script[0], "…", script[-1]]
        details += [*([] if commit.subject in event.output else [commit.subject]), *commit.body.splitlines()]
    lines = [f"{_outcome(event)} {_code(one_line(' '.join(script), _MAX_COMMAND))}", *details]
    return "- " + "\n  ".join(line.rstrip() for line in lines if line.strip())


def _outcome(event: Event) -> str:
    if event.failed:
        return "Failed:"
    # A pipe hides the exit code, and a command that went on in the background has none yet.
    is_piped = any(command.is_fed for command in shell_syntax.parse(event.text).commands)
    return "Ran" if is_piped or event.action != kinds.RUN else "Succeeded:"


def changed_paths(event: Event) -> list[str]:
    """Return the project's files that a tool call changed, with an editing tool or through the shell."""
    if not output.is_command(event):
        return _edited_paths(event)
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

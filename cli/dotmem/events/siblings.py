"""A turn that worked in more than one project: each gets only the part of the answer that is about it.

The tool hook has already spooled each tool call in the project whose files it touched. The prompt stays in the
project where it was typed, which is called the turn's home here. So does any sentence that is not clearly another's.
"""

import os

from dotmem.events import event as kinds
from dotmem.events import spool
from dotmem.events.event import Event
from dotmem.events.spool import Spool
from dotmem.project import registry as projects
from dotmem.project.registry import Project


class Part:
    """What a turn did in one project."""

    def __init__(self, project: Project) -> None:
        self.project = project
        self.prompted = self.used_tools = self.edited = False
        self.file_names: set[str] = set()
        self.lines: list[str] = []


def owner(path: str, cwd: str) -> Project | None:
    """Return the project whose memory covers a file or folder."""
    try:
        return projects.find(os.path.join(cwd, os.path.expanduser(path)))
    except (OSError, ValueError):  # not a path at all
        return None


def route(project: Project, event: Event) -> list[tuple[Project, Event]]:
    """Return the projects that an event belongs to, each with its share. `project` is the one that the agent is in."""
    if event.kind in kinds.BOUNDARIES and event.session:
        return _divide_turn(project, event)
    if event.action == kinds.EDIT:
        return _divide_edit(project, event)
    if event.action == kinds.RUN and (folder := _folder_of(event.text)):
        other = owner(folder, event.cwd)
        if other and other.key != project.key:
            return [(other, event)]
    return [(project, event)]


def _folder_of(command: str) -> str:
    """Return the folder named at the start of a command such as `cd DIR && make` or `git -C DIR commit`.

    The tool hook cannot afford the shell parser, so this only takes the word after the opening. Any other command
    stays with the project that the agent is in.
    """
    for opening in ("cd ", "git -C "):
        if command.startswith(opening):
            rest = command[len(opening) : 2000].lstrip()
            if rest[:1] in ("'", '"'):
                return rest[1:].partition(rest[0])[0]
            return "".join(rest.split()[:1]).rstrip(";")
    return ""


def _divide_edit(project: Project, event: Event) -> list[tuple[Project, Event]]:
    shares: dict[str, tuple[Project, list[str]]] = {}
    for path in event.paths:
        other = owner(path, event.cwd) or project
        shares.setdefault(other.key, (project if other.key == project.key else other, []))[1].append(path)
    if not shares:
        return [(project, event)]
    if len(shares) > 1:  # one patch for several projects, whose lines cannot be told apart
        event = event.replace(text="", output="")
    return [(other, event.replace(paths=paths)) for other, paths in shares.values()]


def _open_turn(project: Project, session: str) -> list[str]:
    """Return the session's spool files since its last turn ended. Another session's start does not end one."""
    turn: list[str] = []
    for path in Spool(project.state.spool).waiting(spool.safe_name(session)):
        if spool.kind_of(path) not in kinds.BOUNDARIES:
            turn.append(path)
        elif spool.kind_of(path) != kinds.CHECKPOINT:
            turn.clear()
    return turn


def share(project: Project, turn: list[Event]) -> list[Event]:
    """Return what belongs to a project of a turn from a transcript, as `route` would have given it out.

    What the agent said between tool calls cannot be divided with any confidence. So it is kept only if all of the
    answer stays at home.
    """
    if len(projects.registered()) < 2:
        return turn
    owners = {cwd: owner("", cwd) or project for cwd in {event.cwd for event in turn}}
    placed: list[tuple[Project, Event]] = []
    for event in turn:
        here = owners[event.cwd]
        placed += route(here, event) if event.kind == kinds.TOOL else [(here, event)]
    if all(other.key == project.key for other, _ in placed):
        return turn
    parts = {here.key: Part(here) for here in owners.values()}
    for other, event in placed:
        _count(parts, other, event)
    home, usual = _home_and_usual(placed[-1][0], parts)
    kept = []
    for other, event in placed:
        if event.kind == kinds.ANSWER:
            kept += [each for given_to, each in _answer_shares(other, parts, event) if given_to.key == project.key]
        elif event.speaker == kinds.AGENT:
            if usual is None and home.project.key == project.key:
                kept.append(event)
        elif (home.project if event.is_by_person else other).key == project.key:
            kept.append(event)
    return kept


def _count(parts: dict[str, Part], there: Project, event: Event) -> None:
    """Add to `parts` what an event shows, which was given to the project `there`."""
    part = parts.setdefault(there.key, Part(there))
    part.prompted |= event.kind == kinds.PROMPT
    if event.kind != kinds.TOOL:
        return
    # An edit in a project that records nothing leaves only its path, in the spool of the agent's project.
    for other, edit in _divide_edit(there, event):
        part = parts.setdefault(other.key, Part(other))
        part.used_tools = True
        part.edited |= edit.action == kinds.EDIT and not edit.failed
        part.file_names.update(map(os.path.basename, edit.paths))


def _divide_turn(project: Project, ending: Event) -> list[tuple[Project, Event]]:
    if len(projects.registered()) < 2:
        return [(project, ending)]
    parts = {project.key: Part(project)}
    for spooled_in in [project, *(other for other in projects.registered() if other.key != project.key)]:
        for event in filter(None, map(spool.load, _open_turn(spooled_in, ending.session))):
            _count(parts, Project(spooled_in.root, spooled_in.key, event.folder), event)
    if len(parts) == 1:
        return [(project, ending)]
    return _answer_shares(project, parts, ending)


def _home_and_usual(project: Project, parts: dict[str, Part]) -> tuple[Part, Part | None]:
    """Return the turn's home, and where a sentence goes that names no file. That is None if all stays at home."""
    home = next((part for part in parts.values() if part.prompted), parts[project.key])
    edited = [part for part in parts.values() if part.edited]
    if len(edited) == 1:
        usual = edited[0]
    elif edited or home.used_tools:
        usual = home
    else:
        usual = parts[project.key]
    stays_at_home = edited in ([], [home]) and usual is home
    return home, None if stays_at_home else usual


def _answer_shares(project: Project, parts: dict[str, Part], event: Event) -> list[tuple[Project, Event]]:
    for part in parts.values():
        part.lines = []
    home, usual = _home_and_usual(project, parts)
    if usual:
        _divide_answer(event, list(parts.values()), home, usual)
        event = event.replace(role=kinds.IN_PART)
    else:
        home.lines.append(event.text)
    shares = []
    for part in parts.values():
        role = event.role if part is home else kinds.IN_PART
        shares.append((part.project, event.replace(text="\n".join(part.lines).strip(), role=role)))
    return shares


def _divide_answer(event: Event, parts: list[Part], home: Part, usual: Part) -> None:
    """Give each sentence to the project whose files it names, or else to that of the sentence before it."""
    import re

    from dotmem.privacy import tags
    from dotmem.text import sentences

    text = event.text
    for start, end in reversed(list(tags.spans(text, "private"))):  # cut apart, a span would not be recognised
        text = text[:start] + text[end:]
    current, in_code = usual, False
    for line in text.split("\n"):
        in_code ^= line.lstrip().startswith("```")
        if in_code or line.lstrip().startswith("```"):
            current.lines.append(line)
            continue
        if not line.strip():
            for part in parts:
                part.lines.append("")
            continue
        current = usual
        shares: dict[Part, list[str]] = {}
        for sentence in sentences(line):
            words = [word.rstrip(".") for word in re.findall(r"[\w./~-]+", sentence)]
            named = {part for word in words if "." in word or "/" in word for part in _named(word, event, parts)}
            if named:
                current = named.pop() if len(named) == 1 else home
            shares.setdefault(current, []).append(sentence)
        for part, share in shares.items():
            part.lines.append(" ".join(share))


def _named(word: str, event: Event, parts: list[Part]) -> list[Part]:
    """Return the projects that a word may be a file of. One that the turn touched comes before one that only exists."""
    touched = [part for part in parts if os.path.basename(word) in part.file_names]
    if len(touched) == 1:
        return touched
    for folder in (event.cwd, *(part.project.here for part in parts)):
        if "/" in word and os.path.exists(os.path.join(folder, word)) and (found := owner(word, folder)):
            return [part for part in parts if part.project.key == found.key]
    return touched or [part for part in parts if os.path.isfile(os.path.join(part.project.here, word))]

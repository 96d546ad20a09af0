"""What a purge might leave behind: dotmem's private files are cleaned of it, and then everything is searched."""

import json
import os
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import Any

from dotmem import folders
from dotmem.capture import cursor as cursors
from dotmem.notes import format, passages
from dotmem.notes.chapter import Chapter
from dotmem.notes.conversation import Conversation
from dotmem.notes.mentions import cited
from dotmem.notes.passage import Passage
from dotmem.project import registry as projects
from dotmem.project.registry import Project
from dotmem.project.waiting import due
from dotmem.recall import use
from dotmem.store import layout, lineage, said, set_aside
from dotmem.store.eraser import Eraser, is_distinctive, without_quotes
from dotmem.store.git import Git, GitError, written_by
from dotmem.text import decode, letters

MIN_SHARED = 30  # letters. Two notes that share a shorter sentence may only come from one template.


def clean_private_files(project: Project, eraser: Eraser) -> None:
    """Take the purged sentences out of waiting events and the log, and their ids out of the record of use."""
    for each in projects.all_projects() if project.is_personal else [project]:
        use.settle(each)
    for session in due(project):
        with cursors.editing(project, session) as cursor:
            for job in cursor.failed:
                job.paid_for = None  # With only its title erased, a draft of the note would still become one.
    for file in _private_files(project):
        text = _read(file)
        if file.is_relative_to(set_aside.folder(project.store)) or not eraser.may_mention(_unescaped(text)):
            continue
        try:
            cleaned = json.dumps(_cleaned(json.loads(text), eraser))
        except ValueError:
            cleaned = _cleaned(text, eraser)
        if _unescaped(cleaned) != _unescaped(text) and file.exists():
            folders.write_atomic(file, cleaned)


def _private_files(project: Project) -> Iterator[Path]:
    """Yield all but repositories, which are read through git, and journals, which are binary and about to go."""
    state = project.state
    for file in Path(state.data).rglob("*"):
        in_repository = file.is_relative_to(state.mirror) or file.is_relative_to(state.conversations)
        if file.is_file() and not in_repository and file.name != os.path.basename(state.journal):
            yield file


def _read(file: Path) -> str:
    try:
        return decode(file.read_bytes())
    except FileNotFoundError:  # a hook or the worker has just finished with it
        return ""


def _unescaped(text: str) -> str:
    """Return JSON without its escapes for other scripts and line ends, and any other text as it is."""
    try:
        return json.dumps(json.loads(text), ensure_ascii=False).replace("\\n", "\n")
    except ValueError:
        return text


def _cleaned(value: Any, eraser: Eraser) -> Any:
    if isinstance(value, dict):
        return {key: _cleaned(item, eraser) for key, item in value.items() if _cleaned(key, eraser) == key}
    if isinstance(value, list):
        return [_cleaned(item, eraser) for item in value]
    if not isinstance(value, str):
        return value
    phrases = list(filter(is_distinctive, eraser.phrases))
    return "\n".join(without_quotes(line, phrases) for line in value.split("\n"))


def find(project: Project, repositories: Sequence[Git], eraser: Eraser) -> list[str]:
    """Return the places on this machine that still hold the text of the notes that `eraser` knows."""
    places = []
    reported: set[str] = set()  # notes that hold the text, and so explain the lines about them elsewhere
    for file in _store_files(project):
        path = file.relative_to(project.store.path).as_posix()
        data = file.read_bytes()
        if not layout.is_page(path, data) and holds(decode(data), eraser, reported, path):
            places.append(_describe(path, data, eraser, reported) or os.fspath(file))
    for git in repositories:
        places += _in_history(git, eraser, reported)
    own_additions = {set_aside.folder(project.store, note_id) for note_id in eraser.ids}
    for file in _private_files(project):
        if file.parent not in own_additions and holds(_unescaped(_read(file)), eraser, reported):
            places.append(os.fspath(file))
    return list(dict.fromkeys(places))


def quoting_passages(project: Project, eraser: Eraser) -> Iterator[Passage]:
    """Yield the passages that hold the notes' text, also those that are forgotten and only in history."""
    if not (eraser.phrases and project.conversations.exists()):
        return
    for conversation in said.fullest_versions(Git.of(project.conversations.path)):
        yield from quoting(conversation, eraser)


def quoting(conversation: Conversation, eraser: Eraser) -> list[Passage]:
    """Return the passages of one conversation that hold the notes' text."""
    if not any(eraser.may_mention(part.text) for part in conversation.parts):
        return []
    return [passage for passage in passages.passages(conversation) if holds(passage.body, eraser)]


def in_other_copies(project: Project, ids: Collection[str], eraser: Eraser) -> list[str]:
    """Return a line for each of this user's other copies of the project that still holds the note, with the way out.

    They are only searched. A copy may be a backup, or have become another project, so the user decides about it.
    """
    turned_on = {each.state.data: each for each in projects.all_projects()}
    places = []
    for data in projects.other_copies(project):
        if data in turned_on:
            copy = turned_on[data]
            git_dirs = [copy.store.git_dir, copy.state.mirror]
            place = f"the copy of this project in {copy.root}: purge the note there too"
        else:
            copy = Project(data, os.path.basename(data))  # it has no store that we know of
            git_dirs = [copy.state.mirror]
            place = f"the mirror of a copy of this project that was deleted or turned off: delete {data}"
            if os.path.isdir(copy.state.cache):
                place += f" and {copy.state.cache}"
        repositories = [Git(git_dir) for git_dir in git_dirs if os.path.isdir(git_dir)]
        try:
            if any(_has_note(git, ids) for git in repositories) or find(copy, repositories, eraser):
                places.append(place)
        except (GitError, OSError):
            places.append(f"perhaps {place} (it could not be searched)")
    return places


def _has_note(git: Git, ids: Collection[str]) -> bool:
    """Look for the note by its id, since its text may be too short to search for, or be known here no longer."""
    return any(version.own_id in ids for _, version in lineage.read(git, written_by(git.log("--all", "-m"))))


def _store_files(project: Project) -> Iterator[Path]:
    """Yield every file in the work tree, also ignored ones such as an editor's backups."""
    for folder, subfolders, names in os.walk(project.store.path):
        subfolders[:] = [name for name in subfolders if name != ".git"]
        files = (Path(folder, name) for name in names)
        yield from (file for file in files if file.is_file() and not file.is_symlink())


def _in_history(git: Git, eraser: Eraser, reported: set[str]) -> Iterator[str]:
    commits = git.log("--all", "-m")
    introduced = written_by(commits)
    keys = sorted(introduced, key=lambda key: not key[0].startswith(("observations/", "lessons/")))
    for (path, blob), data in git.files(keys):
        if holds(decode(data), eraser, reported, path):
            yield _describe(path, data, eraser, reported) or f"{path} in commit {introduced[path, blob].sha[:10]}"
    for commit in commits:
        if not cited(commit.message) & reported and holds(commit.message, eraser, reported):
            yield f"the message of commit {commit.sha[:10]}"
    for name, data in git.unreachable_objects():
        if holds(decode(data), eraser, reported):
            yield f"object {name[:10]} of {git.git_dir}, which git would not prune"


def _describe(path: str, data: bytes, eraser: Eraser, reported: set[str]) -> str:
    """Name a note or a line by the id that purges it. Return nothing for any other file."""
    if not layout.is_note_path(path) or layout.is_page(path, data):
        return ""
    if layout.is_chapter(path, data):
        ids = [line.id for line in Chapter.read(path, data).lines if holds(line.text, eraser)]
        return f"line {', '.join(ids)}, in {path}" if ids else ""
    note_id = format.id_of(data, path)
    reported.add(note_id)
    return f"note {note_id}, at {path}"


def holds(text: str, eraser: Eraser, reported: Collection[str] = (), path: str = "") -> bool:
    """Return True if a text holds the erased one. `path` is its place in the store, if it has one.

    Notes that dotmem wrote share facts and stock phrases by themselves, so in those only a title counts.
    """
    if not eraser.may_mention(text):
        return False
    titles = list(filter(is_distinctive, eraser.titles))
    phrases = [*titles, *(phrase for phrase in eraser.phrases if len(phrase) >= MIN_SHARED)]
    if layout.is_note_path(path) and not format.read(text.encode(), path).by_person:
        phrases = titles
    about_notes = [line for line in text.split("\n") if cited(line) and not cited(line).intersection(reported)]
    rest = letters("".join(line for line in text.split("\n") if not cited(line)))
    in_listing = any(title in letters(line) for line in about_notes for title in titles)
    return in_listing or any(phrase in rest for phrase in phrases)

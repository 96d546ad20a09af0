"""Saving a note that a person or the agent dictates."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from dotmem.capture.secrets import redactor_with_seen_secrets
from dotmem.errors import InputError
from dotmem.notes import format, mentions, scope, todo
from dotmem.notes.compose import UNTITLED, compose
from dotmem.notes.format import MAX_TITLE
from dotmem.notes.note import MAX_BYTES, OBSERVATION_TYPES, PASSAGES, Note
from dotmem.notes.scope import Limits
from dotmem.observe import novelty, prose
from dotmem.observe.note_fields import replacing, symbols_in
from dotmem.privacy.values import REDACTED
from dotmem.project import private
from dotmem.project.registry import Project
from dotmem.project.secrets import redactor_for
from dotmem.project.source import read_source
from dotmem.recall import branch_work
from dotmem.recall.workspace import Workspace
from dotmem.store.change import Change
from dotmem.text import one_line, printable
from dotmem.upkeep import gathering
from dotmem.upkeep.lessons import strengthened
from dotmem.writing.transaction import Writer, writing

_PREFIX = re.compile(r"(?i)\s*(rule|lesson|decision|todo)\s*[:：]\s*")


@dataclass(frozen=True)
class Request:
    text: str
    title: str = ""
    type: str = ""
    concepts: Sequence[str] = ()
    files: Sequence[str] = ()
    supersedes: Sequence[str] = ()
    evidence: Sequence[str] = ()
    pinned: bool = False
    by_person: bool = False
    session: str = ""
    passages: Sequence[str] = ()
    limits: Limits = field(default_factory=Limits)


class Saved(NamedTuple):
    note: Note
    is_new: bool  # False if memory already held it
    warning: str  # what kinds of secret were removed from the text, if any


def save(workspace: Workspace, request: Request, seen_from: Workspace | None = None, whose: str = "") -> Saved:
    """Commit a note. What the agent saves a second time strengthens the first.

    For a note of personal memory, `seen_from` is the project that it comes from, and `whose` is its scope.
    """
    request, removed = redacted(workspace, request)
    with writing(workspace) as writer:
        note = _compose(writer, request, seen_from or workspace, whose)
        if not removed and note.text.count(REDACTED) > f"{request.title} {request.text}".count(REDACTED):
            removed = ["secret"]  # It showed only once the note was put together.
        if note.text == UNTITLED and writer.redactor.is_unshared and not request.by_person:
            raise InputError("Nothing was saved: it repeats what the user keeps private, and the team would see it.")
        known = None
        if not (request.by_person or request.supersedes):
            detail = "" if note.type == "lesson" else note.body
            known = novelty.already_known(workspace, note.title, detail, (note.type,))
        if known and known.is_private and os.path.dirname(known.path) != os.path.dirname(note.path):
            known = None
        if known and known.type == "todo" and todo.status(known) != todo.OPEN:  # the same work has come up again
            known = None
        if not known:
            _commit(writer, note.type.capitalize(), note, request)
        elif stronger := strengthened(writer.redactor, known, note.evidence):
            _commit(writer, f"Strengthen {known.type}", stronger, request)
        return Saved(writer.catalog.resolve((known or note).id), not known, warning_of(removed))


def warning_of(removed: Sequence[str]) -> str:
    return f"Removed before saving: {', '.join(removed)}." if removed else ""


def _commit(writer: Writer, verb: str, note: Note, request: Request) -> None:
    change = Change("save", f"{verb}: {note.title}", by_person=request.by_person)
    change.trailers = {"Session": request.session, "Code-Commit": writer.project.checkout().head()[1][:12]}
    change.put(note)
    change.list_notes([note])
    gathering.add_to(change, writer, [note])
    writer.commit(change)


def redacted(workspace: Workspace, request: Request) -> tuple[Request, list[str]]:
    """Return the request without its secrets, and their kinds."""
    if len(request.text) > MAX_BYTES:
        raise InputError(f"A note may take {MAX_BYTES:,} bytes, and this one is longer. Split it.")
    make_redactor = redactor_for if request.by_person else redactor_with_seen_secrets
    redactor = make_redactor(workspace.project, workspace.settings)
    kinds: list[str] = []

    def redact(text: str) -> str:
        text, findings = redactor.redact_and_report(printable(text))
        kinds.extend(finding.kind for finding in findings)
        return text.strip()

    request = replace(
        request,
        text=redact(request.text),
        title=redact(request.title),
        concepts=[redact(concept) for concept in request.concepts],
        files=[redact(path) for path in request.files],
    )
    return request, list(dict.fromkeys(kinds))


def split_type(text: str) -> tuple[str, str]:
    """Return the type that a text starts by naming, as in `RULE: …`, and the rest of the text."""
    prefix = _PREFIX.match(text)
    return (prefix[1], text[prefix.end() :]) if prefix else ("", text)


def split_title(text: str) -> tuple[str, str]:
    """Return a text's first sentence as a title, and the body that goes with it."""
    first = next(iter(prose.sentences(text)), text)
    title = one_line(first, 200).rstrip(".。")
    return title, text if title.endswith("…") else text.removeprefix(first).strip()


def named_files(project: Project, text: str) -> list[str]:
    return [path for path in mentions.paths(text[:20_000])[:20] if read_source(project, path)]


def checked_limits(project: Project, limits: Limits) -> Limits:
    """Return the limits that someone gave in their stored form, or raise an error that says what is wrong."""
    try:
        until = scope.last_day(limits.until) if limits.until else ""
    except ValueError as error:
        raise InputError(f"{error}.") from None
    if Limits(until=until).has_ended():
        raise InputError(f"{until} is over, so the rule would never be told.")
    if set(limits.on_branch.strip()) & set("*?[ ~^:\\"):
        raise InputError(f"`{limits.on_branch}` is no branch's name. Give one whole name, with no wildcard.")
    paths = []
    for path in limits.paths:
        spelled = project.relative(os.path.abspath(path)) if os.path.exists(path) else None
        spelled = spelled or project.relative(path)
        if not spelled:
            raise InputError(f"`{path}` is no file or folder inside this project.")
        paths.append(spelled)
    return Limits(tuple(paths), limits.on_branch.strip(), until)


def _compose(writer: Writer, request: Request, seen_from: Workspace, whose: str) -> Note:
    project = seen_from.project if whose == scope.PRIVATE else writer.project
    (in_title, title), (in_text, text) = split_type(request.title), split_type(request.text)
    if not (text or title):
        raise InputError("There is nothing to save: the text is empty, or all of it is private.")
    if len(title) > MAX_TITLE:  # It will be shortened, so the body keeps all of it.
        text = f"{title}\n\n{text}".strip()
    if not title:
        title, text = split_title(text)
    files = [
        project.relative(os.path.abspath(path) if os.path.exists(path) else path) or path for path in request.files
    ]
    files += named_files(project, f"{title}\n{text}")
    branch, commit = project.checkout().head()
    replaced = [seen_from.resolve_note(name) for name in request.supersedes]
    inherited = [note.type for note in replaced if note.type in ("rule", "lesson", "decision")]
    note_type = _type(request, in_title or in_text or "".join(inherited[:1]), is_personal=writer.project.is_personal)
    extra: dict[str, object] = {todo.STATUS: todo.OPEN} if note_type == "todo" else {}
    if note_type in OBSERVATION_TYPES:
        extra |= branch_work.evidence(project, branch, files)
    if any(request.limits) and note_type != "rule":
        raise InputError("Only a rule can be limited to paths, a branch or a date. Begin it with RULE:.")
    extra |= checked_limits(project, request.limits).frontmatter()
    if request.passages:
        extra[PASSAGES] = list(request.passages)
    note = compose(
        writer.redactor,
        by_person=request.by_person,
        type=note_type,
        extra=extra,
        title=title,
        body=text,
        pinned=request.pinned,
        concepts=request.concepts,
        files=[] if project.is_personal else files,
        symbols=symbols_in(project, files, f"{title}\n{text[:20_000]}"),
        evidence=request.evidence,
        session=request.session,
        branch=branch,
        commit=commit[:12],
        author="" if writer.project.is_personal else writer.repo.author,
        **replacing(replaced, request.limits, by_person=request.by_person),
    )
    return private.placed(project, note, whose) if writer.project.is_personal else note


def _type(request: Request, prefix: str, *, is_personal: bool) -> str:
    usual = "rule" if is_personal or any(request.limits) else "discovery"
    note_type: str = format.normalize("type", request.type or prefix or usual)
    if is_personal and note_type in ("todo", "session", "summary"):
        raise InputError(f"A {note_type} belongs to a project's own memory. Personal memory holds rules and lessons.")
    if note_type == "rule" and not request.by_person:  # only the user's own words set a rule
        return "lesson" if is_personal else "decision"
    return note_type

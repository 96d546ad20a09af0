"""Saving a note that a person or the agent dictates."""

import os
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from dotmem.cache.catalog import Entry
from dotmem.errors import InputError
from dotmem.notes import mentions
from dotmem.notes.compose import compose
from dotmem.notes.format import MAX_TITLE
from dotmem.notes.note import MAX_BYTES, Note
from dotmem.observe import novelty, prose
from dotmem.observe.batch import redactor_with_seen_secrets
from dotmem.observe.to_notes import replacing, symbols_in
from dotmem.privacy.values import REDACTED
from dotmem.recall.staleness import read_source
from dotmem.recall.workspace import Workspace
from dotmem.store.change import Change
from dotmem.text import one_line, printable
from dotmem.upkeep.lessons import strengthened
from dotmem.writing.transaction import Writer, writing

_PREFIX = re.compile(r"(?i)\s*(lesson|decision)\s*[:：]\s*")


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


def save(workspace: Workspace, request: Request, warn: Callable[[str], object] | None = None) -> tuple[Entry, bool]:
    """Return the note, and whether it is new. What the agent saves a second time strengthens the first.

    If anything was removed from the text, `warn` is given a sentence that says what kind of thing it was.
    """
    if len(request.text) > MAX_BYTES:
        raise InputError(f"A note may take {MAX_BYTES:,} bytes, and this one is longer. Split it.")
    with writing(workspace) as writer:
        request, removed = _redacted(writer, request)
        note = _compose(writer, request)
        if not removed and f"{note.title} {note.body}".count(REDACTED) > f"{request.title} {request.text}".count(
            REDACTED
        ):
            removed = ["secret"]  # It showed only once the note was put together.
        known = None
        if not (request.by_person or request.supersedes):
            detail = "" if note.type == "lesson" else note.body
            known = workspace.read(
                lambda _: novelty.already_known(workspace, note.title, detail, (note.type,)), quick=True
            )
        if stored := strengthened(writer.catalog, writer.redactor, known, note.evidence) if known else note:
            verb = "Strengthen " + stored.type if known else stored.type.capitalize()
            change = Change("save", f"{verb}: {stored.title}", by_person=request.by_person)
            change.trailers = {"Session": note.session, "Code-Commit": note.commit}
            change.put(stored)
            change.list_notes([stored])
            writer.commit(change)
        if removed and warn:
            warn(f"Removed before saving: {', '.join(removed)}.")
        return writer.catalog.resolve((known or note).id), not known


def _redacted(writer: Writer, request: Request) -> tuple[Request, list[str]]:
    """Return the request without its secrets, and their kinds."""
    redactor = (
        writer.redactor if request.by_person else redactor_with_seen_secrets(writer.project, writer.workspace.settings)
    )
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


def _compose(writer: Writer, request: Request) -> Note:
    project = writer.project
    text, title = request.text, request.title
    prefix = _PREFIX.match(title) or _PREFIX.match(text)
    text, title = (part[found.end() :] if (found := _PREFIX.match(part)) else part for part in (text, title))
    if not (text or title):
        raise InputError("There is nothing to save: the text is empty, or all of it is private.")
    if len(title) > MAX_TITLE:  # It will be shortened, so the body keeps all of it.
        text = f"{title}\n\n{text}".strip()
    if not title:
        first = next(iter(prose.sentences(text)), text)
        title = one_line(first, 200).rstrip(".。")
        text = text.removeprefix(first).strip() if not title.endswith("…") else text
    files = [
        project.relative(os.path.abspath(path) if os.path.exists(path) else path) or path for path in request.files
    ]
    files += [path for path in mentions.paths(f"{title}\n{text[:20_000]}")[:20] if read_source(project, path)]
    branch, commit = project.checkout().head()
    return compose(
        writer.redactor,
        by_person=request.by_person,
        type=request.type or (prefix[1].lower() if prefix else "discovery"),
        title=title,
        body=text,
        pinned=request.pinned,
        concepts=request.concepts,
        files=files,
        symbols=symbols_in(project, files, f"{title}\n{text[:20_000]}"),
        evidence=request.evidence,
        session=request.session,
        branch=branch,
        commit=commit[:12],
        author=writer.repo.person[0],
        **replacing([writer.catalog.resolve(name) for name in request.supersedes], by_person=request.by_person),
    )

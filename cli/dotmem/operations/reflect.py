"""Reflection: on a range that a person names, or on the commits that the agent has just made."""

import json
import os
from collections.abc import Iterable, Sequence
from functools import partial

from dotmem import folders
from dotmem.cache.catalog import Catalog
from dotmem.cache.filters import Filters
from dotmem.capture.secrets import redactor_with_seen_secrets
from dotmem.errors import InputError
from dotmem.llm import client as models
from dotmem.llm.fallback import ModelOrRules
from dotmem.notes import dates, format
from dotmem.notes.compose import UNTITLED
from dotmem.notes.note import Note
from dotmem.observe import novelty
from dotmem.project import health
from dotmem.project.background import log_and_skip_bugs
from dotmem.project.checkout import Checkout
from dotmem.project.registry import Project
from dotmem.project.wake import wake_worker
from dotmem.recall.workspace import Workspace
from dotmem.store import history, layout
from dotmem.store.change import Change
from dotmem.upkeep import gathering, hindsight, reflection
from dotmem.upkeep.lessons import Lesson, strengthened
from dotmem.writing import sharing
from dotmem.writing.transaction import Writer, writing

RECENT_COMMITS = 10  # what a bare `dotmem reflect` reads


def queued(project: Project, sha: str, folder: str, agent: str, session: str | None = None) -> tuple[str, str]:
    """Return the path and content of the file that asks the worker to reflect on a commit."""
    request = {"commit": sha, "folder": folder, "agent": agent, "session": session}
    return os.path.join(project.state.to_reflect, sha[:7]), json.dumps(request)


def after_commit(workspace: Workspace, sha: str) -> None:
    """Queue a commit from git's post-commit hook.

    The worker does the reflecting, so a rebase of many commits starts only one.
    """
    session = os.environ.get("CLAUDE_CODE_SESSION_ID")  # set when it is the agent that commits
    path, content = queued(workspace.project, sha, workspace.project.here, "claude-code" if session else "", session)
    folders.private_dir(os.path.dirname(path))
    folders.write_atomic(path, content)
    wake_worker(workspace.project)


def on_queued(workspace: Workspace) -> int:
    project, written = workspace.project, 0
    asked: dict[tuple[str, str, str | None], dict[str, str]] = {}
    for path in (os.path.join(project.state.to_reflect, name) for name in folders.list_dir(project.state.to_reflect)):
        item = folders.read_state(path)
        source = (item.get("folder", ""), item.get("agent", ""), item.get("session", ""))
        asked.setdefault(source, {})[path] = item.get("commit", "")
    for (folder, agent, session), commits in asked.items():
        checkout = Checkout(folder if os.path.isdir(folder) else project.root)
        real = _newest_first(checkout, commits.values())
        with log_and_skip_bugs(project, "A commit could not be reflected on"):
            if real:
                written += len(
                    reflect(workspace, real, checkout=checkout, agent=agent, session=session, automatic=True)
                )
        for path in commits:
            folders.remove(path)
    return written


def _newest_first(checkout: Checkout, shas: Iterable[str]) -> list[str]:
    """Sort commits by descent, since commits made within one second have the same date.

    Those that do not exist are left out.
    """
    real = tuple(sha for sha in shas if sha.isalnum() and checkout.git("cat-file", "-t", sha))
    walked = checkout.git("rev-list", "--date-order", "--max-count=1000", *real, "--").split() if real else []
    return [sha for sha in walked if sha.startswith(real)]


def reflect(
    workspace: Workspace,
    revisions: Sequence[str] = (),
    *,
    checkout: Checkout | None = None,
    agent: str = "",
    session: str | None = None,
    automatic: bool = False,
) -> list[Note]:
    """Learn from commits, and return the lessons written or strengthened."""
    checkout = checkout or workspace.project.checkout()
    if revisions and not checkout.top:
        raise InputError("This project is not under git, so it has no commits to name.")
    redactor = redactor_with_seen_secrets(workspace.project, workspace.settings)

    def recent(tip: str) -> list[str]:
        return checkout.git("rev-list", f"--max-count={RECENT_COMMITS}", tip, "--").split()

    commits = reflection.read_commits(checkout, redactor, revisions or recent("HEAD"))
    shas = [commit.sha for commit in commits]
    notes = _notes_of(workspace.catalog, checkout, shas, open_ended=not revisions)

    def by_rules() -> list[Lesson]:
        shown = commits
        if automatic and shas:  # One commit alone cannot show that it is the third try.
            shown = reflection.read_commits(checkout, redactor, recent(shas[0]))
        wanted = {*shas, *(note.id for note in notes)}
        return [lesson for lesson in reflection.by_rules(shown, notes) if wanted.intersection(lesson.evidence)]

    def by_model(model: models.Model) -> list[Lesson]:
        subject = "\n".join([*(commit.subject for commit in commits), *(note.title for note in notes)])
        known = novelty.related(workspace, subject, 8, ("lesson",))
        since = hindsight.gather(workspace, notes, origin)
        drawn = reflection.by_model(model, checkout, redactor, commits, notes, known, since)
        own = sharing.own_notes(workspace)
        return [lesson for lesson in drawn if not any(sharing.retells(lesson.title, note.title) for note in own)]

    origin = models.Origin(workspace.project, agent, session, automatic=automatic)
    # The observer's model draws the lessons of an agent's commits, when it reads the session that made them.
    needs_no_model = automatic and (bool(session) or reflection.looks_routine(commits, notes))
    if needs_no_model or not (commits or notes):
        lessons = by_rules()
    else:
        report = partial(health.record, workspace.project, "The model did not reflect, so rules did")
        lessons = ModelOrRules(lambda: models.choose(workspace.settings, origin), report).write(by_model, by_rules)
    if not lessons:
        return []
    with writing(workspace) as writer:
        return _commit(writer, lessons, shas[0] if shas else "")


def _notes_of(catalog: Catalog, checkout: Checkout, shas: list[str], *, open_ended: bool) -> list[Note]:
    """Return the notes written at these commits, or on top of the one before while the work was not yet committed."""
    parent = checkout.git("rev-parse", "--verify", "--quiet", f"{shas[-1]}^").strip() if shas else ""
    prefixes = {sha[:7] for sha in (*shas, parent) if sha}
    since = checkout.git("log", "-1", "--format=%ct", parent or shas[-1], "--").strip() if shas else ""
    recent = Filters(
        since=dates.iso(int(since) - 86400) if since else "", except_types=("lesson", "session", "summary")
    )
    notes = catalog.matching(recent, limit=300)
    return [note for note in notes if note.commit[:7] in prefixes or (open_ended and not note.commit)][:50]


def _evidence_used(writer: Writer) -> list[set[str]]:
    """Return the evidence of each lesson there is or was.

    Work is learned from once, even if a person has deleted the lesson.
    """
    removed = [format.read(data, path) for path, data in history.removed_versions(writer.git, folder="lessons")]
    present = writer.catalog.of_type("lesson")
    return [*(set(each.evidence) for each in present), *(set(note.evidence) for note in removed)]


def _commit(writer: Writer, lessons: list[Lesson], commit: str) -> list[Note]:
    used, redactor, catalog, author = _evidence_used(writer), writer.redactor, writer.catalog, writer.repo.author
    fresh: list[Lesson] = []
    for lesson in (lesson for lesson in lessons if not any(evidence.issuperset(lesson.evidence) for evidence in used)):
        if twin := next((other for other in fresh if novelty.same_claim(lesson.title, other.title)), None):
            twin.evidence += lesson.evidence
        else:
            fresh.append(lesson)
    change, notes = Change("reflect", "", trailers={"Code-Commit": commit}), []
    for lesson in fresh:
        known = catalog.get(lesson.repeats) or novelty.already_known(writer.workspace, lesson.title, "", ("lesson",))
        note = strengthened(redactor, known, lesson.evidence) if known else lesson.note(redactor, author)
        if note and note.text != UNTITLED and note.id not in writer.store.ledger(layout.FORGOTTEN):
            notes.append(note)
            change.put(note)
    if notes:
        change.subject = f"Lesson: {notes[0].title}"
        change.list_notes(notes)
        gathering.add_to(change, writer, notes)
        writer.commit(change)
    return notes

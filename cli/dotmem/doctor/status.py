"""How a project's memory is doing."""

from typing import Any

from dotmem import folders, paths
from dotmem.agents import registry
from dotmem.agents.installer import is_registered
from dotmem.cache.index import model_files
from dotmem.capture import cursor as cursors
from dotmem.doctor.agents import missing_programs
from dotmem.errors import DotmemError
from dotmem.events.spool import Spool
from dotmem.llm import budget
from dotmem.llm.client import Origin, consider
from dotmem.notes import dates
from dotmem.operations import fold, fold_store
from dotmem.operations.sync import remote_of
from dotmem.project import health
from dotmem.project.waiting import due
from dotmem.recall.model_advice import advice
from dotmem.recall.workspace import Workspace
from dotmem.store import locks
from dotmem.store.git import GitError
from dotmem.store.remote import without_password
from dotmem.store.store import Store
from dotmem.writing import hand_edits


def search_mode(name: str) -> tuple[str, str]:
    """Return `hybrid` and the model, or `keywords` and why there is no model."""
    try:
        ready = model_files.prepare(name, download=False)
    except DotmemError as error:
        return "keywords", folders.read_state(paths.model_problem()).get(name, str(error))
    return ("hybrid", name) if ready else ("keywords", "the embedding_model setting is none")


def _remote_url(store: Store) -> str:
    try:
        return without_password(remote_of(store).url())
    except GitError as error:
        return f"unknown: {error}"


def status(workspace: Workspace) -> dict[str, Any]:
    project, settings = workspace.project, workspace.settings
    mode, detail = search_mode(settings.embedding_model)
    _, observer, account = consider(settings, Origin(project))
    spent, paused = budget.spent_today(), budget.paused_until(settings.observer)
    remote = _remote_url(project.store)
    personal_remote = _remote_url(project.personal) if project.personal.exists() else ""
    return {
        "store": project.store.path,
        "notes": workspace.catalog.count(aged=False),
        "aged_notes": workspace.catalog.count(aged=True),
        "conversations": len(workspace.passages.conversations()),
        "conversations_folder": project.conversations.path if settings.conversations else None,
        "commits": workspace.library.commits.count(aged=False),
        "commits_unread": workspace.library.commits.unread(),
        "personal_store": project.personal.path,
        "personal_notes": workspace.library.personal.count(aged=False) if workspace.library.personal else 0,
        "personal_remote": personal_remote or None,
        "pending_events": Spool(project.state.spool).count(),
        "sessions_awaiting_model": sum(bool(cursors.load(project, name).for_model) for name in due(project)),
        "failed_batches": len(cursors.failures(project)),
        "observer": observer,
        "observer_account": account or None,
        "tokens_today": sum(spent.values()),
        "upkeep_tokens_today": spent.get("upkeep", 0),
        "daily_tokens": settings.daily_tokens,
        "paused_until": dates.iso(paused) if paused else None,
        "search": mode,
        "search_detail": detail,
        "search_advice": advice(workspace) or None,
        "handbook_advice": fold_store.advice(workspace, [note for note in fold.lasting(workspace) if note.aged])
        or None,
        "agents": [name for name in registry.AGENTS if is_registered(name)],
        "broken_hooks": missing_programs(),
        "remote": remote or None,
        "waiting_for": locks.under_way(project.store.git_dir) or None,
        "last_failure": health.last_failure(project),
        "problems": hand_edits.problems(workspace.catalog),
    }

"""Sync: commit, fetch, merge, regenerate, push. The network is used outside the lock, so it holds up no write-up."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field

from dotmem.errors import BusyError, InputError, RemoteError
from dotmem.operations import outgoing, purge
from dotmem.project import schedule
from dotmem.project.registry import Project
from dotmem.recall.workspace import Workspace
from dotmem.store import layout, locks
from dotmem.store.change import Change
from dotmem.store.merge import merge
from dotmem.store.remote import Remote, checked_url, without_password
from dotmem.store.repo import Repo
from dotmem.store.store import Store
from dotmem.writing.transaction import Writer, writing

_TRIES = 4  # another machine may push between our fetch and our push


@dataclass
class Outcome:
    url: str
    received: int = 0  # files
    pushed: bool = False
    rewritten: bool = False
    redacted: int = 0  # places that held a secret
    not_rewritten: list[str] = field(default_factory=list)  # the remote's other branches and tags, after a purge
    set_aside: list[str] = field(default_factory=list)  # files with the user's additions to notes that others purged
    leftovers: list[str] = field(default_factory=list)  # places here that still hold the text of those notes


def remote_of(store: Store, *, background: bool = False) -> Remote:
    repo = Repo(store)
    return Remote(repo.git, repo.branch(), background=background)


def is_worthwhile(project: Project, seconds: float) -> bool:
    """There is something to send, or it is a while since the last look for something to receive."""
    remote = remote_of(project.store)
    unsent = remote.git.text("rev-list", "-1", "HEAD", "--not", "--remotes")
    return bool(remote.url()) and (bool(unsent) or schedule.is_due(project, "sync", seconds))


def sync(
    workspace: Workspace,
    url: str = "",
    *,
    background: bool = False,
    redact: bool = False,
    confirm: Callable[[], bool] | None = None,
) -> Outcome:
    """Exchange commits with the remote. `url` sets another remote first.

    `redact` takes secrets out of the commits to send, where otherwise they stop the sync. `confirm` is asked before
    the remote's history is replaced, which only a purge calls for.
    """
    project = workspace.project
    with locks.acquire(workspace.store.state.data, "sync", 600):
        with writing(workspace, index=False):
            remote = remote_of(workspace.store, background=background)
        _choose_remote(remote, url)
        schedule.mark_done(project, "sync")
        outcome = Outcome(without_password(remote.url()))
        previous, failure = None, None
        for _ in range(_TRIES):
            branch, exists = remote.branch()
            theirs = remote.fetch(branch, whole=True) if exists else ""
            if failure and theirs == previous:  # it was a refusal, not a race
                break
            with writing(workspace) as writer:
                scrubbed_tip = _receive(writer, remote, branch, theirs, outcome)
                if redact:
                    outcome.redacted += outgoing.redact(writer, scrubbed_tip)
                outgoing.check(writer, scrubbed_tip)
                head = writer.repo.head()
                outcome.rewritten = bool(theirs) and not writer.git.is_ancestor(theirs, head)
            remote.track(branch)
            Repo(workspace.store).mirror_settings()
            if outcome.rewritten and not (confirm and confirm()):
                raise RemoteError(
                    "The remote still holds a purged note, so nothing was sent. `dotmem sync --yes` rewrites it."
                )
            outcome.pushed = head != theirs
            try:
                if outcome.pushed:
                    remote.push(head, branch, lease=theirs if outcome.rewritten else "")
            except RemoteError as error:
                previous, failure = theirs, error
                continue
            if outcome.rewritten:
                outcome.not_rewritten = remote.other_refs(branch)
            return outcome
        raise failure or RemoteError("The remote kept changing. Sync again.")


def _choose_remote(remote: Remote, url: str) -> None:
    if url and checked_url(url) != remote.url():
        with remote.trying(url):
            branch, exists = remote.branch()
            if exists:
                remote.check_is_memory(remote.fetch(branch), branch)
    if not remote.url():
        raise InputError("This memory has no remote yet. Make an empty private repository and run `dotmem sync URL`.")


def _receive(writer: Writer, remote: Remote, branch: str, theirs: str, outcome: Outcome) -> str:
    """Act on both sides' tombstones, and merge. Return the remote's last commit, as it is with those notes purged."""
    if not theirs:
        purge.scrub(writer, set())
        return ""
    remote.check_is_memory(theirs, branch)
    tombstones = layout.ledger_ids(writer.git.blob(f"{theirs}:{layout.PURGED}"))
    scrubbed = purge.scrub(writer, tombstones)
    outcome.set_aside += scrubbed.set_aside
    outcome.leftovers += scrubbed.leftovers
    theirs = writer.git.resolve(remote.tracking_ref(branch))
    if not writer.git.is_ancestor(theirs, writer.repo.head()):
        outcome.received += _merge(writer, theirs)
    return theirs


def _merge(writer: Writer, theirs: str) -> int:
    """Return how many files changed."""
    git, store, head = writer.git, writer.store, writer.repo.head()
    files = {path: data for path, data in merge(git, head, theirs).items() if layout.is_plain_path(store.path, path)}
    if blocked := sorted(files.keys() & writer.blocked.keys()):
        raise BusyError(
            f"The remote has changed {blocked[0]}, which is not committed here: {writer.blocked[blocked[0]]}."
        )
    for path in files:
        _check_room(store, path, files)
    writer.commit(Change("merge", "Merge notes from the remote", files=files, merging=theirs))
    writer.commit_hand_edits()  # those that people made with plain git on the other side
    return len(files)


def _check_room(store: Store, path: str, files: dict[str, bytes | None]) -> None:
    """Found now, a file that is in a folder's way stops nothing but this sync."""
    parents = [path.rsplit("/", depth)[0] for depth in range(1, path.count("/") + 1)]
    clash = [parent for parent in parents if os.path.isfile(store.file(parent)) and parent not in files]
    if files[path] is not None and (clash or os.path.isdir(store.file(path))):
        raise InputError(f"{(clash or [path])[0]} is a file on one machine and a folder on another. Rename it here.")

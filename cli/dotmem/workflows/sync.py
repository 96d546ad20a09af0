"""Sync: commit, fetch, merge, regenerate, push. The network is used outside the lock, so it holds up no write-up."""

import os
from collections.abc import Callable
from typing import NamedTuple

from dotmem.errors import BusyError, InputError, RemoteError
from dotmem.notes import format
from dotmem.recall.memory import Memory
from dotmem.store import layout, locks
from dotmem.store.change import Change
from dotmem.store.merge import merge
from dotmem.store.project import Project
from dotmem.store.remote import Remote, checked_url, without_password
from dotmem.store.repo import Repo
from dotmem.workflows import purge, schedule
from dotmem.workflows.writer import Writer, writing

_TRIES = 4  # another machine may push between our fetch and our push


class Outcome(NamedTuple):
    url: str
    received: int  # files
    pushed: bool
    rewritten: bool
    not_rewritten: list[str]  # the remote's other branches and tags, which may still hold what was purged


def remote_of(project: Project, *, background: bool = False) -> Remote:
    repo = Repo(project)
    return Remote(repo.git, repo.branch(), background=background)


def is_worthwhile(project: Project, seconds: float) -> bool:
    """There is something to send, or it is a while since the last look for something to receive."""
    remote = remote_of(project)
    unsent = remote.git.text("rev-list", "-1", "HEAD", "--not", "--remotes")
    return bool(remote.url()) and (bool(unsent) or schedule.is_due(project, "sync", seconds))


def sync(memory: Memory, url: str = "", *, background: bool = False, confirm: Callable[[], bool] = bool) -> Outcome:
    """`confirm` is asked before the remote's history is replaced, which only a purge calls for."""
    project = memory.project
    with locks.held(project.data, "sync", 600):
        with writing(memory, index=False):
            remote = remote_of(project, background=background)
        if url and checked_url(url) != remote.url():
            with remote.trying(url):
                branch, exists = remote.branch()
                if exists:
                    remote.check_is_memory(remote.fetch(branch), branch)
        if not remote.url():
            raise InputError(
                "This memory has no remote yet. Make an empty private repository and run `dotmem sync URL`."
            )
        schedule.mark_done(project, "sync")
        received, previous, failure = 0, None, None
        for _ in range(_TRIES):
            branch, exists = remote.branch()
            theirs = remote.fetch(branch) if exists else ""
            if failure and theirs == previous:  # it was a refusal, not a race
                break
            with writing(memory) as writer:
                received += _receive(writer, remote, branch, theirs)
                head = writer.repo.head()
                replacing = bool(theirs) and not writer.git.is_ancestor(theirs, head)
                _check_for_secrets(writer, theirs)
            remote.track(branch)
            Repo(project).mirror_settings()
            if replacing and not confirm():
                raise RemoteError(
                    "The remote still holds a purged note, so nothing was sent. `dotmem sync --yes` rewrites it."
                )
            try:
                if head != theirs:
                    remote.push(head, branch, lease=theirs if replacing else "")
            except RemoteError as error:
                previous, failure = theirs, error
                continue
            others = remote.other_refs(branch) if replacing else []
            return Outcome(without_password(remote.url()), received, head != theirs, replacing, others)
        raise failure or RemoteError("The remote kept changing. Sync again.")


def _receive(writer: Writer, remote: Remote, branch: str, theirs: str) -> int:
    git, store = writer.git, writer.project.store
    if not theirs:
        purge.scrub(writer, set())
        return 0
    remote.check_is_memory(theirs, branch)
    purge.scrub(writer, layout.ledger_ids(git.blob(f"{theirs}:{layout.PURGED}")))
    theirs = git.resolve(remote.tracking_ref(branch))  # scrubbed along with our own history
    if git.is_ancestor(theirs, head := writer.repo.head()):
        return 0
    files = {path: data for path, data in merge(git, head, theirs).items() if layout.is_plain_path(store, path)}
    if blocked := sorted(files.keys() & writer.held.keys()):
        raise BusyError(f"The remote has changed {blocked[0]}, which is not committed here: {writer.held[blocked[0]]}.")
    for path in files:
        _check_room(store, path, files)
    writer.commit(Change("merge", "Merge notes from the remote", files=files, merging=theirs))
    writer.tidy()
    return len(files)


def _check_for_secrets(writer: Writer, theirs: str) -> None:
    """dotmem commits no secret, but plain git does."""
    for entry in writer.memory.refresh(quick=True).select("n.problem != '' AND NOT +n.aged"):
        ours, sent = (writer.git.blob(f"{tip}:{entry.path}" if tip else "") for tip in ("HEAD", theirs))
        if ours and ours != sent and writer.gate.find(format.to_text(ours)):
            raise InputError(
                f"Nothing was sent: {entry.path} was committed with a secret. "
                f"`dotmem forget {entry.id} --purge` erases it, and `dotmem allow {entry.id}` says that it is none."
            )


def _check_room(store: str, path: str, files: dict[str, bytes | None]) -> None:
    """Found now, a file that is in a folder's way stops nothing but this sync."""
    parents = [path.rsplit("/", depth)[0] for depth in range(1, path.count("/") + 1)]
    clash = [parent for parent in parents if os.path.isfile(os.path.join(store, parent)) and parent not in files]
    if files[path] is not None and (clash or os.path.isdir(os.path.join(store, path))):
        raise InputError(f"{(clash or [path])[0]} is a file on one machine and a folder on another. Rename it here.")

"""Sync: commit, fetch, merge, regenerate, push. The network is used outside the lock, so it holds up no write-up."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field

from dotmem.errors import BusyError, InputError, RemoteError
from dotmem.operations import erase_said, outgoing, purge
from dotmem.operations.outgoing import command_for
from dotmem.project import schedule
from dotmem.project.registry import Project
from dotmem.recall.workspace import Workspace
from dotmem.store import layout, locks
from dotmem.store.change import Change
from dotmem.store.git import Git
from dotmem.store.merge import merge
from dotmem.store.remote import Remote, address, checked_url, without_password
from dotmem.store.repo import Repo
from dotmem.store.store import Store
from dotmem.writing.conversations import writing_conversations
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
    """Return True if there is something to send, or it is a while since the last look for something to receive."""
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
    project, store = workspace.project, workspace.store
    if not store.holds_notes:
        with writing_conversations(workspace, index=False):  # on a new machine there is no such store yet
            pass
    with locks.acquire(workspace.store.state.data, "sync", 600):
        with writing(workspace, index=False):
            remote = remote_of(workspace.store, background=background)
        _keep_apart(project, store, checked_url(url) if url else remote.url())
        _choose_remote(remote, url, store)
        if store.holds_notes:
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
                    f"The remote holds purged text, so nothing was sent. `{command_for(store)} --yes` rewrites it."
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


def _keep_apart(project: Project, store: Store, url: str) -> None:
    """Refuse to let conversations share a remote with the notes or the code, which other people can read."""
    if not store.holds_notes:
        taken = _urls(Git.of(project.store.path).ask, project.checkout().git)
        refusal = "That remote has this project's notes or code. Conversations are private, so use one of your own."
    else:
        taken = _urls(Git.of(project.conversations.path).ask) if project.conversations.exists() else []
        refusal = "That remote is for your private conversations. Give the notes one of their own."
    if url and address(url) in map(address, taken):
        raise InputError(refusal)


def _urls(*gits: Callable[..., str]) -> list[str]:
    lines = [line for git in gits for line in git("config", "--get-regexp", r"^remote\..*\.(push)?url$").splitlines()]
    return [line.partition(" ")[2] for line in lines]


def _choose_remote(remote: Remote, url: str, store: Store) -> None:
    if url and checked_url(url) != remote.url():
        with remote.trying(url):
            branch, exists = remote.branch()
            if exists:
                remote.check_is_memory(remote.fetch(branch), branch, holds_notes=store.holds_notes)
    if not remote.url():
        raise InputError(
            f"There is no remote yet. Make an empty private repository and run `{command_for(store)} URL`."
        )


def _receive(writer: Writer, remote: Remote, branch: str, theirs: str, outcome: Outcome) -> str:
    """Act on both sides' tombstones, and merge. Return the remote's last commit, as it is with those notes purged."""
    tombstones: set[str] = set()
    if theirs:
        remote.check_is_memory(theirs, branch, holds_notes=writer.store.holds_notes)
        tombstones = layout.ledger_ids(writer.git.blob(f"{theirs}:{layout.PURGED}"))
    if writer.store.holds_notes:
        scrubbed = purge.scrub(writer, tombstones)
        outcome.set_aside += scrubbed.set_aside
        outcome.leftovers += [*scrubbed.leftovers, *scrubbed.passages]
    else:
        erase_said.scrub(writer, tombstones)
    if not theirs:
        return ""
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
    """Raise an error if a file and a folder have one name.

    Found now, a file that is in a folder's way stops nothing but this sync.
    """
    parents = [path.rsplit("/", depth)[0] for depth in range(1, path.count("/") + 1)]
    clash = [parent for parent in parents if os.path.isfile(store.file(parent)) and parent not in files]
    if files[path] is not None and (clash or os.path.isdir(store.file(path))):
        raise InputError(f"{(clash or [path])[0]} is a file on one machine and a folder on another. Rename it here.")

"""Sync: commit, fetch, merge, regenerate, push. The network is used outside the lock, so it holds up no write-up."""

from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass, field

from dotmem.errors import InputError, RemoteError
from dotmem.notes.note import Note
from dotmem.operations import (
    conversation_remote,
    outgoing,
    pattern_marks,
    remotes,
    unsent,
)
from dotmem.operations.outgoing import command_for
from dotmem.operations.receive import Received, follow_in_conversations, receive
from dotmem.project import pointer, schedule
from dotmem.project.registry import Project
from dotmem.recall.workspace import Workspace
from dotmem.store import locks
from dotmem.store.remote import Remote, is_shared_branch, without_password
from dotmem.store.repo import Repo
from dotmem.store.store import CONVERSATIONS, PROJECT, Store
from dotmem.writing.transaction import start_private_store, writing

_TRIES = 4  # another machine may push between our fetch and our push
_ON_THE_CODES_REMOTE = (
    "That is the code's own remote. Memory would go onto its branch `{}`, so whoever can read the code will be able to "
    "read the memory. Go on?"
)


@dataclass
class Outcome:
    url: str
    received: Received = field(default_factory=Received)
    pushed: bool = False
    sent: list[Note] = field(default_factory=list)  # those that left this machine for the first time
    rewritten: bool = False
    redacted: int = 0  # places that held a secret
    not_rewritten: list[str] = field(default_factory=list)  # the remote's other branches and tags, after a purge
    pointer: str = ""  # the path of a pointer that was written, for the user to commit


def remote_of(store: Store, *, background: bool = False) -> Remote:
    repo = Repo(store)
    return Remote(repo.git, repo.branch(), background=background)


def is_worthwhile(project: Project, seconds: float) -> bool:
    """Return True if there is something to send, or it is a while since the last look for something to receive."""
    remote = remote_of(project.store)
    waiting = remote.git.text("rev-list", "-1", "HEAD", "--not", "--remotes")
    return bool(remote.url()) and (bool(waiting) or schedule.is_due(project, "sync", seconds))


def sync(
    workspace: Workspace,
    url: str = "",
    *,
    background: bool = False,
    redact: bool = False,
    may_use_codes_remote: bool = False,
    confirm: Callable[[str], bool] = lambda question: False,
    announce: Callable[[list[Note]], object] = lambda notes: None,
) -> Outcome:
    """Exchange commits with the remote. `url` sets another remote first.

    `redact` takes secrets out of the commits to send, where otherwise they stop the sync. `confirm` is asked before
    memory goes onto the code's remote, and before the remote's history is replaced, which only a purge calls for.
    `announce` is given the notes that are about to leave this machine for the first time, and may raise to stop them.
    """
    project, store = workspace.project, workspace.store
    if store.kind == CONVERSATIONS:
        start_private_store(workspace)  # on a new machine there is none yet
    with locks.acquire(workspace.store.state.data, "sync", 600):
        with writing(workspace, index=False):
            remote = remote_of(workspace.store, background=background)
        url, previous_url = url and remotes.resolve(project, url), remote.url()
        remotes.keep_apart(project, store, url or previous_url)
        if url and url != previous_url:
            _check_is_ours(workspace, url, confirm)
            _move_to(workspace, remote, url, lambda question: may_use_codes_remote or confirm(question))
        if not remote.url():
            raise InputError(f"There is no remote yet. {_how_to_get_one(project, store)}")
        if store.holds_notes:
            schedule.mark_done(project, "sync")
        outcome = Outcome(without_password(remote.url()))
        previous, failure = None, None
        for _ in range(_TRIES):
            branch, exists = remote.branch()
            theirs = remote.fetch(branch, whole=True) if exists else ""
            if failure and theirs == previous:  # it was a refusal, not a race
                break
            with writing(workspace, index=False) as writer:
                if theirs:
                    remote.check_is_memory(theirs, branch, store.format_file)
                scrubbed_tip = receive(writer, remote.tracking_ref(branch) if theirs else "", outcome.received)
            follow_in_conversations(workspace, outcome.received)
            with writing(workspace) as writer:
                if workspace.settings.read_only:
                    remote.track(branch)
                    return outcome
                if store.kind == CONVERSATIONS:
                    conversation_remote.mark(writer)
                if redact:
                    outcome.redacted += outgoing.redact(writer, scrubbed_tip)
                outgoing.check(writer, scrubbed_tip)
                unsent.keep_back_removed(writer, scrubbed_tip)
                patterns = workspace.settings.secret_patterns
                may_lack_patterns = store.kind == PROJECT and pattern_marks.exchange(writer, patterns, theirs)
                head, leaving = writer.repo.head(), unsent.new_notes(writer)
                outcome.rewritten = bool(theirs) and not writer.git.is_ancestor(theirs, head)
            remote.track(branch)
            Repo(workspace.store).mirror_settings()
            if may_lack_patterns:
                pattern_marks.ask(project, confirm)
            if outcome.rewritten and not confirm("The remote holds purged text. Rewrite its history without it?"):
                raise RemoteError(
                    f"The remote holds purged text, so nothing was sent. `{command_for(store)} --yes` rewrites it."
                )
            named = {note.id for note in outcome.sent}  # on an earlier try
            if unnamed := [note for note in leaving if note.id not in named]:
                with remote.reverting_to(previous_url) if url else nullcontext():
                    announce(unnamed)
            outcome.sent, outcome.pushed = leaving, head != theirs
            try:
                if outcome.pushed:
                    remote.push(head, branch, lease=theirs if outcome.rewritten else "")
            except RemoteError as error:
                previous, failure = theirs, error
                continue
            if outcome.rewritten:
                outcome.not_rewritten = remote.other_refs(branch)
            if url and store.kind == PROJECT:
                outcome.pointer = remotes.point_to(project, url, branch, previous_url)
            return outcome
        raise failure or RemoteError("The remote kept changing. Sync again.")


def _check_is_ours(workspace: Workspace, url: str, confirm: Callable[[str], bool]) -> None:
    """Ask before mixing two projects' memories, as one wrong line from the shell's history would."""
    project = workspace.project
    if workspace.store.kind == CONVERSATIONS:
        conversation_remote.check_unused(project, url)
    if workspace.store.kind != PROJECT or remotes.shared_branch(project, url):
        return
    other = remotes.other_owner(project, url)
    if not other:
        return
    if not confirm(f"That remote has the memory of {other.root}. Mix this project's notes with it, for good?"):
        raise InputError(f"Nothing was sent, as that remote has the memory of {other.root}. `--yes` mixes the two.")


def _move_to(workspace: Workspace, remote: Remote, url: str, confirm: Callable[[str], bool]) -> None:
    """Give the store another remote, once that has been seen to be fit for it."""
    store = workspace.store
    shared = remotes.shared_branch(workspace.project, url) if store.kind == PROJECT else ""
    usual = "main" if is_shared_branch(remote.local_branch) else remote.local_branch
    with remote.trying(url):
        branch, exists = Remote(remote.git, shared or usual).branch()
        if exists:
            remote.check_is_memory(remote.fetch(branch), branch, store.format_file)
        if exists and store.kind == CONVERSATIONS:
            conversation_remote.check_is_ours(workspace.project, remote, branch, confirm)
        if (shared or is_shared_branch(branch)) and not confirm(_ON_THE_CODES_REMOTE.format(branch)):
            raise InputError("Nothing was sent. `--yes` confirms it, and a private repository of its own avoids it.")
    with writing(workspace, index=False):
        remote.rename_local_branch(branch if is_shared_branch(branch) else usual)


def _how_to_get_one(project: Project, store: Store) -> str:
    if store.kind == PROJECT and pointer.read(project.here):
        return "`dotmem init` joins the one that this project's team uses."
    advice = f"Make an empty private repository and run `{command_for(store)} URL`."
    return f"{advice} `dotmem sync origin` uses a branch of the code's own." if store.kind == PROJECT else advice

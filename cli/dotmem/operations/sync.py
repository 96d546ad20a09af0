"""Sync: commit, fetch, merge, regenerate, push. The network is used outside the lock, so it holds up no write-up."""

import os
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass, field

from dotmem.errors import BusyError, InputError, RemoteError
from dotmem.notes.author import id_for
from dotmem.notes.note import Note
from dotmem.operations import (
    conversation_remote,
    erase_said,
    origins,
    outgoing,
    own_additions,
    pattern_marks,
    purge,
    remotes,
    unsent,
)
from dotmem.operations.outgoing import command_for
from dotmem.project import authors, pointer, schedule
from dotmem.project.registry import Project
from dotmem.recall import new_rules
from dotmem.recall.workspace import Workspace
from dotmem.store import layout, locks
from dotmem.store.change import Change
from dotmem.store.merge import merge
from dotmem.store.remote import Remote, is_shared_branch, without_password
from dotmem.store.repo import Repo
from dotmem.store.store import CONVERSATIONS, PROJECT, Store
from dotmem.writing.conversations import writing_conversations
from dotmem.writing.transaction import Writer, writing

_TRIES = 4  # another machine may push between our fetch and our push
_ON_THE_CODES_REMOTE = (
    "That is the code's own remote. Memory would go onto its branch `{}`, so whoever can read the code will be able to "
    "read the memory. Go on?"
)


@dataclass
class Outcome:
    url: str
    received: int = 0  # files
    pushed: bool = False
    sent: list[Note] = field(default_factory=list)  # those that left this machine for the first time
    forgotten: list[Note] = field(default_factory=list)  # on another machine
    purged: list[Note] = field(default_factory=list)  # the same
    restored: set[str] = field(default_factory=set)  # the same, by id
    rewritten: bool = False
    redacted: int = 0  # places that held a secret
    not_rewritten: list[str] = field(default_factory=list)  # the remote's other branches and tags, after a purge
    set_aside: list[str] = field(default_factory=list)  # files with the user's additions to notes that others purged
    leftovers: list[str] = field(default_factory=list)  # places here that still hold the text of those notes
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
    if not store.holds_notes:
        with writing_conversations(workspace, index=False):  # on a new machine there is no such store yet
            pass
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
                scrubbed_tip = receive(writer, remote.tracking_ref(branch) if theirs else "", outcome)
            _follow_in_conversations(workspace, outcome)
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
                outcome.pointer = remotes.point_to(
                    project, url, branch if is_shared_branch(branch) else "", previous_url
                )
            return outcome
        raise failure or RemoteError("The remote kept changing. Sync again.")


def _follow_in_conversations(workspace: Workspace, outcome: Outcome) -> None:
    """Have the user's passages follow the notes that were forgotten, purged or restored on another machine."""
    for note in (*outcome.forgotten, *outcome.purged):
        origins.forget(workspace, note, by_person=False)
    for note_id in outcome.restored:
        origins.restore(workspace, note_id)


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


def receive(writer: Writer, ref: str, outcome: Outcome) -> str:
    """Act on both sides' tombstones, and merge a fetched ref, if any. Return its commit, with those notes purged."""
    tombstones = layout.ledger_ids(writer.git.blob(f"{ref}:{layout.PURGED}")) if ref else set()
    if writer.store.holds_notes:
        held = list(filter(None, map(writer.catalog.get, tombstones - writer.store.ledger(layout.PURGED))))
        scrubbed = purge.scrub(writer, tombstones)
        outcome.purged += [note for note in held if not writer.catalog.get(note.id)]
        outcome.set_aside += scrubbed.set_aside
        outcome.leftovers += [*scrubbed.leftovers, *scrubbed.passages]
    else:
        erase_said.scrub(writer, tombstones)
    if not ref:
        return ""
    theirs = writer.git.resolve(ref)
    if not writer.git.is_ancestor(theirs, writer.repo.head()):
        _merge(writer, theirs, outcome)
    return theirs


def _merge(writer: Writer, theirs: str, outcome: Outcome) -> None:
    git, store, head = writer.git, writer.store, writer.repo.head()
    files = {path: data for path, data in merge(git, head, theirs).items() if layout.is_plain_path(store.path, path)}
    if blocked := sorted(files.keys() & writer.blocked.keys()):
        raise BusyError(
            f"The remote has changed {blocked[0]}, which is not committed here: {writer.blocked[blocked[0]]}."
        )
    for path in files:
        _check_room(store, path, files)
    merged = {**dict.fromkeys(git.paths(head), b""), **files}
    git.check_names_differ(path for path, data in merged.items() if data is not None)
    known_rules = {rule.text for rule in writer.catalog.of_type("rule")}
    was_forgotten = store.ledger(layout.FORGOTTEN)
    forgotten = layout.ledger_ids(files[layout.FORGOTTEN]) if layout.FORGOTTEN in files else was_forgotten
    held = [note for note in map(writer.catalog.get, sorted(forgotten - was_forgotten)) if note and store.holds_notes]
    writer.commit(Change("merge", "Merge notes from the remote", files=files, merging=theirs))
    writer.commit_hand_edits()  # those that people made with plain git on the other side
    outcome.received += len(files)
    if store.holds_notes:
        outcome.restored |= was_forgotten - forgotten
    for note in held:
        if not writer.catalog.get(note.id):
            outcome.forgotten.append(note)
            own_additions.tell_if_unseen(writer, note, head)
    if store.kind == PROJECT:
        learn_own_names(writer)
        for rule in writer.catalog.of_type("rule"):
            if rule.text not in known_rules:
                new_rules.mark_arrived(writer.project, rule, _editor(writer, rule, theirs))


def _editor(writer: Writer, rule: Note, theirs: str) -> str:
    """Return the teammate who last changed a rule by hand on the other side, if any did."""
    if not rule.by_person:
        return ""
    user = writer.user
    for commit in writer.git.log("-1", "--no-merges", theirs, paths=[rule.path]):
        if not user.is_author(commit.committer, id_for(commit.committer_email)):
            return writer.redactor.redact(commit.committer)
    return ""


def learn_own_names(writer: Writer) -> None:
    """Count as the user's every name that has committed with their address, for the notes that have only a name."""
    writer.learn_user()
    if writer.repo.head():
        own_ids = writer.user.ids
        people = {line.partition("\0")[::2] for line in writer.git.text("log", "--format=%cn%x00%ce").split("\n")}
        authors.add_own(writer.project, [name for name, email in people if id_for(email) in own_ids])


def _check_room(store: Store, path: str, files: dict[str, bytes | None]) -> None:
    """Raise an error if a file and a folder have one name.

    Found now, a file that is in a folder's way stops nothing but this sync.
    """
    parents = [path.rsplit("/", depth)[0] for depth in range(1, path.count("/") + 1)]
    clash = [parent for parent in parents if os.path.isfile(store.file(parent)) and parent not in files]
    if files[path] is not None and (clash or os.path.isdir(store.file(path))):
        raise InputError(f"{(clash or [path])[0]} is a file on one machine and a folder on another. Rename it here.")

"""Sync: commit, fetch, merge, regenerate, push. The network is used outside the lock, so it holds up no write-up."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field

from dotmem.errors import BusyError, InputError, RemoteError
from dotmem.notes.note import Note
from dotmem.operations import erase_said, outgoing, pattern_marks, purge, remotes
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
from dotmem.store.store import PROJECT, Store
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
    unsent = remote.git.text("rev-list", "-1", "HEAD", "--not", "--remotes")
    return bool(remote.url()) and (bool(unsent) or schedule.is_due(project, "sync", seconds))


def sync(
    workspace: Workspace,
    url: str = "",
    *,
    background: bool = False,
    redact: bool = False,
    may_use_codes_remote: bool = False,
    confirm: Callable[[str], bool] = lambda question: False,
) -> Outcome:
    """Exchange commits with the remote. `url` sets another remote first.

    `redact` takes secrets out of the commits to send, where otherwise they stop the sync. `confirm` is asked before
    memory goes onto the code's remote, and before the remote's history is replaced, which only a purge calls for.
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
            with writing(workspace) as writer:
                scrubbed_tip = _receive(writer, remote, branch, theirs, outcome)
                if workspace.settings.read_only:
                    remote.track(branch)
                    return outcome
                if redact:
                    outcome.redacted += outgoing.redact(writer, scrubbed_tip)
                outgoing.check(writer, scrubbed_tip)
                patterns = workspace.settings.secret_patterns
                may_lack_patterns = store.kind == PROJECT and pattern_marks.exchange(writer, patterns, theirs)
                head = writer.repo.head()
                outcome.rewritten = bool(theirs) and not writer.git.is_ancestor(theirs, head)
            remote.track(branch)
            Repo(workspace.store).mirror_settings()
            if may_lack_patterns:
                pattern_marks.ask(project, confirm)
            if outcome.rewritten and not confirm("The remote holds purged text. Rewrite its history without it?"):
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
            if url and store.kind == PROJECT:
                outcome.pointer = remotes.point_to(
                    project, url, branch if is_shared_branch(branch) else "", previous_url
                )
            return outcome
        raise failure or RemoteError("The remote kept changing. Sync again.")


def _check_is_ours(workspace: Workspace, url: str, confirm: Callable[[str], bool]) -> None:
    """Ask before mixing two projects' memories, as one wrong line from the shell's history would."""
    project = workspace.project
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
        if (shared or is_shared_branch(branch)) and not confirm(_ON_THE_CODES_REMOTE.format(branch)):
            raise InputError("Nothing was sent. `--yes` confirms it, and a private repository of its own avoids it.")
    with writing(workspace, index=False):
        remote.rename_local_branch(branch if is_shared_branch(branch) else usual)


def _how_to_get_one(project: Project, store: Store) -> str:
    if store.kind == PROJECT and pointer.read(project.here):
        return "`dotmem init` joins the one that this project's team uses."
    advice = f"Make an empty private repository and run `{command_for(store)} URL`."
    return f"{advice} `dotmem sync origin` uses a branch of the code's own." if store.kind == PROJECT else advice


def _receive(writer: Writer, remote: Remote, branch: str, theirs: str, outcome: Outcome) -> str:
    """Act on both sides' tombstones, and merge. Return the remote's last commit, as it is with those notes purged."""
    tombstones: set[str] = set()
    if theirs:
        remote.check_is_memory(theirs, branch, writer.store.format_file)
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
    merged = {**dict.fromkeys(git.paths(head), b""), **files}
    git.check_names_differ(path for path, data in merged.items() if data is not None)
    known_rules = {rule.text for rule in writer.catalog.of_type("rule")}
    writer.commit(Change("merge", "Merge notes from the remote", files=files, merging=theirs))
    writer.commit_hand_edits()  # those that people made with plain git on the other side
    if store.kind == PROJECT:
        learn_own_names(writer)
        for rule in writer.catalog.of_type("rule"):
            if rule.text not in known_rules:
                new_rules.mark_arrived(writer.project, rule, _editor(writer, rule, theirs))
    return len(files)


def _editor(writer: Writer, rule: Note, theirs: str) -> str:
    """Return the teammate who last changed a rule by hand on the other side, if any did."""
    if not rule.by_person:
        return ""
    name = writer.git.text("log", "-1", "--no-merges", "--format=%cn", theirs, "--", rule.path)
    return "" if authors.key(name) in authors.own_names(writer.project) else writer.redactor.redact(name)


def learn_own_names(writer: Writer) -> None:
    """Count as the user's every name that has committed with their address, as it may on another of their machines."""
    email = writer.repo.person[1]
    if writer.repo.head() and not email.endswith("@localhost"):
        names = writer.git.text("log", "--format=%cn", "--fixed-strings", "-i", f"--committer=<{email}>", "HEAD", "--")
        authors.add_own_names(writer.project, names.splitlines())


def _check_room(store: Store, path: str, files: dict[str, bytes | None]) -> None:
    """Raise an error if a file and a folder have one name.

    Found now, a file that is in a folder's way stops nothing but this sync.
    """
    parents = [path.rsplit("/", depth)[0] for depth in range(1, path.count("/") + 1)]
    clash = [parent for parent in parents if os.path.isfile(store.file(parent)) and parent not in files]
    if files[path] is not None and (clash or os.path.isdir(store.file(path))):
        raise InputError(f"{(clash or [path])[0]} is a file on one machine and a folder on another. Rename it here.")

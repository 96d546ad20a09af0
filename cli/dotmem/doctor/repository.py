"""The store as a git repository: its history, locks, ignore rules, mirror and remote."""

import os
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from dotmem.doctor.context import CheckContext, Finding
from dotmem.errors import FormatError, NoStoreError
from dotmem.operations import recover, remotes
from dotmem.operations.setup import set_up_project
from dotmem.operations.sync import remote_of
from dotmem.project import ignore
from dotmem.project import registry as projects
from dotmem.project.checkout import Checkout
from dotmem.store import conflicts, layout, locks
from dotmem.store.change import write_file
from dotmem.store.git import Git, GitError
from dotmem.store.remote import SILENT, without_password
from dotmem.text import count
from dotmem.writing import backup
from dotmem.writing.transaction import writing

FRESH_LOCK = 120  # seconds
REMOTE_SECONDS = 20


def store(context: CheckContext) -> Iterator[Finding]:
    try:
        layout.check_format(context.project.store.path)
        yield Finding("ok", "turned on", [context.project.store.path])
    except FormatError as error:
        yield Finding("problem", "written by a newer dotmem", [str(error)])
    except NoStoreError as error:
        if lost := projects.lost(context.cwd):
            restore = None if context.failed & {"git", "settings"} else partial(set_up_project, lost.root)
            yield Finding("problem", "deleted, but the local mirror has it", [str(error)], repair=restore)
        else:  # adopting a store that came from elsewhere is for the user to decide
            yield Finding("problem", "memory is not on for this project", [str(error)])


def _damage(git: Git) -> str:
    try:
        git.run("fsck", "--no-dangling", "--no-progress")
    except GitError as error:
        return str(error)
    return ""


def _write(context: CheckContext) -> None:
    with writing(context.workspace, timeout=10):
        pass


def history(context: CheckContext) -> Iterator[Finding]:
    git = context.repo.git
    damage = _damage(git)
    if damage and conflicts.are_present(git.git_dir):
        yield Finding("problem", "a folder-sync tool left conflicted copies in .git", repair=partial(_write, context))
    elif damage:
        advice = (
            "Move .memory/.git away and run `dotmem init`. It restores history from the mirror, and keeps the files."
        )
        yield Finding("problem", "the git repository is damaged", [damage], advice)
    else:
        yield Finding("ok", count(int(git.text("rev-list", "--count", "--all")), "commit") + ", all intact")


def stale_locks(context: CheckContext) -> Iterator[Finding]:
    git_dir = Path(context.repo.git.git_dir)
    if operation := locks.under_way(str(git_dir)):
        advice = "Finish or abort it with git. Events wait until then."
        yield Finding("problem", f".memory has {operation} under way", advice=advice)
    elif context.is_held("store"):
        yield Finding("ok", "a dotmem process is writing")
    else:
        with locks.acquire(context.project.state.data, "store", 10), locks.among_writers(str(git_dir), 10):
            found = {lock: lock.stat().st_mtime for lock in (*git_dir.glob("*.lock"), *git_dir.glob("refs/**/*.lock"))}
            crashed = locks.holder(str(git_dir)) == "a dead dotmem"
        yield _judge_locks(context, found, crashed)


def _judge_locks(context: CheckContext, found: dict[Path, float], crashed: bool) -> Finding:
    """Report git's lock files.

    Only dotmem's own lock has a mark. Age does not prove any other stale: an editor may be open on a commit.
    """
    others = {str(lock): made for lock, made in found.items() if not (crashed and lock.name == "index.lock")}
    advice = "If no git command or editor is open on .memory, delete it."
    if any(abs(time.time() - made) < FRESH_LOCK for made in others.values()):
        return Finding("warning", "git is at work in .memory", list(others), advice)
    if crashed:
        return Finding("problem", "a dotmem process died and left its lock", repair=partial(_clear_our_lock, context))
    if others:
        return Finding("problem", "a lock that is not dotmem's holds up all writing", list(others), advice)
    return Finding("ok", "none")


def _clear_our_lock(context: CheckContext) -> None:
    with locks.acquire(context.project.state.data, "store", 10), locks.git_lock(context.repo.git.git_dir, 1):
        pass


def ignore_rules(context: CheckContext) -> Iterator[Finding]:
    root, store = context.project.root, context.project.store.path
    missing = [f"{file} lacks {rule}" for file, rule in ignore.missing(root).items()]
    lines_for_npm = (layout.read(store, ".npmignore") or b"").splitlines()
    npm = b"*" not in lines_for_npm

    def add() -> None:
        ignore.add(root)
        if npm:
            write_file(store, ".npmignore", b"".join(line + b"\n" for line in [*lines_for_npm, b"*"]))

    if npm:
        missing.append(f"{store}/.npmignore lacks *")
    if missing:
        yield Finding("problem", "memory could be committed or published with the project", missing, repair=add)
    checkout = Checkout(root)
    if checkout.git("ls-files", "--", projects.STORE):
        advice = "`git rm -r --cached .memory` takes it out, and keeps the files."
        yield Finding("problem", "the project's own repository tracks .memory", advice=advice)
    elif not missing and checkout.git("ls-files", "--others", "--exclude-standard", "--", projects.STORE):
        yield Finding("problem", "a `!` rule undoes the one that ignores .memory", advice="Remove it from .gitignore.")
    elif not missing:
        yield Finding("ok", "in place")


def mirror(context: CheckContext) -> Iterator[Finding]:
    git, copy = context.repo.git, context.repo.mirror

    def repair(action: Callable[[Git], object]) -> None:
        with locks.acquire(context.project.state.data, "store", 10):
            action(git)

    if not copy.exists():
        yield Finding("warning", "missing", [copy.path], repair=partial(repair, copy.update))
    elif damage := _damage(copy.git):
        yield Finding("problem", "damaged", [damage], repair=partial(repair, copy.rebuild))
    elif not copy.is_current(git) and not context.is_held("store"):
        yield Finding("warning", "lacks the latest commits", repair=partial(repair, copy.update))
    else:
        yield Finding("ok", "up to date")


def lost_notes(context: CheckContext) -> Iterator[Finding]:
    if context.is_held("store"):
        yield Finding("skipped", "a dotmem process is writing")
    elif missing := recover.missing_notes(context.workspace):
        summary = f"history was squashed, rewound or replaced, and {backup.describe(missing)}"
        paths = [f".memory/{path}" for path in (*missing.files, *missing.aged)]
        yield Finding("problem", summary, paths[:10], repair=partial(recover.recover, context.workspace))
    else:
        yield Finding("ok", "none")


def remote(context: CheckContext) -> Iterator[Finding]:
    origin = remote_of(context.project.store)
    git, url = origin.git, without_password(origin.url())
    if not url:
        yield Finding("ok", "none, so memory is only on this machine")
        return
    if advice := remotes.moved(context.project, url):
        yield Finding("warning", "not the one that the team uses", [url], advice)
    try:
        git.run("ls-remote", "--heads", "--", origin.name, env=SILENT | _batch_ssh(git), seconds=REMOTE_SECONDS)
    except GitError as error:
        advice = "`dotmem sync` may ask for a login, and `dotmem sync URL` sets another remote."
        yield Finding("problem", "cannot be reached without asking", [url, without_password(str(error))], advice)
        return
    unsent = int(git.text("rev-list", "--count", "HEAD", "--not", "--remotes"))
    yield Finding("ok", f"reachable, with {count(unsent, 'commit')} to sync" if unsent else "reachable", [url])


def _batch_ssh(git: Git) -> dict[str, str]:
    """Return the variable that keeps ssh from asking on the terminal, unless git uses another program."""
    command = os.environ.get("GIT_SSH_COMMAND") or git.ask("config", "core.sshCommand")
    if "plink" in command.lower() or (not command and "GIT_SSH" in os.environ):
        return {}
    return {"GIT_SSH_COMMAND": f"{command or 'ssh'} -o BatchMode=yes -o ConnectTimeout=10"}

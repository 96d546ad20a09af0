"""The store as a git repository: its history, locks, ignore rules, mirror and remote."""

import os
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from dotmem.errors import FormatError, NoStoreError
from dotmem.store import conflicts, ignore, layout, locks
from dotmem.store import project as projects
from dotmem.store.change import write_file
from dotmem.store.checkout import Checkout
from dotmem.store.git import Git, GitError
from dotmem.store.remote import SILENT, without_password
from dotmem.text import count
from dotmem.workflows import backup, recover
from dotmem.workflows.doctor.exam import Exam, Finding
from dotmem.workflows.setup import set_up_project
from dotmem.workflows.sync import remote_of
from dotmem.workflows.writer import writing

FRESH_LOCK = 120  # seconds
REMOTE_SECONDS = 20


def store(exam: Exam) -> Iterator[Finding]:
    try:
        layout.check_format(exam.project.store)
        yield Finding("ok", "turned on", [exam.project.store])
    except FormatError as error:
        yield Finding("problem", "written by a newer dotmem", [str(error)])
    except NoStoreError as error:
        if lost := projects.lost(exam.cwd):
            restore = None if exam.failed & {"git", "settings"} else partial(set_up_project, lost.root)
            yield Finding("problem", "deleted, but the local mirror has it", [str(error)], repair=restore)
        else:  # adopting a store that came from elsewhere is for the user to decide
            yield Finding("problem", "memory is not on for this project", [str(error)])


def _damage(git: Git) -> str:
    try:
        git.run("fsck", "--no-dangling", "--no-progress")
    except GitError as error:
        return str(error)
    return ""


def _write(exam: Exam) -> None:
    with writing(exam.memory, patience=10):
        pass


def history(exam: Exam) -> Iterator[Finding]:
    git = exam.repo.git
    damage = _damage(git)
    if damage and conflicts.are_present(git.git_dir):
        yield Finding("problem", "a folder-sync tool left conflicted copies in .git", repair=partial(_write, exam))
    elif damage:
        advice = (
            "Move .memory/.git away and run `dotmem init`. It restores history from the mirror, and keeps the files."
        )
        yield Finding("problem", "the git repository is damaged", [damage], advice)
    else:
        yield Finding("ok", count(int(git.text("rev-list", "--count", "--all")), "commit") + ", all intact")


def stale_locks(exam: Exam) -> Iterator[Finding]:
    git_dir = Path(exam.repo.git.git_dir)
    if operation := locks.under_way(str(git_dir)):
        advice = "Finish or abort it with git. Events wait until then."
        yield Finding("problem", f".memory has {operation} under way", advice=advice)
    elif exam.is_held("store"):
        yield Finding("ok", "a dotmem process is writing")
    else:
        with locks.held(exam.project.data, "store", 10), locks.among_writers(str(git_dir), 10):
            found = {lock: lock.stat().st_mtime for lock in (*git_dir.glob("*.lock"), *git_dir.glob("refs/**/*.lock"))}
            crashed = locks.holder(str(git_dir)) == "a dead dotmem"
        yield _judge_locks(exam, found, crashed)


def _judge_locks(exam: Exam, found: dict[Path, float], crashed: bool) -> Finding:
    """Only dotmem's own lock has a mark. Age does not prove any other stale: an editor may be open on a commit."""
    others = {str(lock): made for lock, made in found.items() if not (crashed and lock.name == "index.lock")}
    advice = "If no git command or editor is open on .memory, delete it."
    if any(abs(time.time() - made) < FRESH_LOCK for made in others.values()):
        return Finding("warning", "git is at work in .memory", list(others), advice)
    if crashed:
        return Finding("problem", "a dotmem process died and left its lock", repair=partial(_clear_our_lock, exam))
    if others:
        return Finding("problem", "a lock that is not dotmem's holds up all writing", list(others), advice)
    return Finding("ok", "none")


def _clear_our_lock(exam: Exam) -> None:
    with locks.held(exam.project.data, "store", 10), locks.git_lock(exam.repo.git.git_dir, 1):
        pass


def ignore_rules(exam: Exam) -> Iterator[Finding]:
    root, store = exam.project.root, exam.project.store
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


def mirror(exam: Exam) -> Iterator[Finding]:
    git, copy = exam.repo.git, exam.repo.mirror

    def repair(action: Callable[[Git], object]) -> None:
        with locks.held(exam.project.data, "store", 10):
            action(git)

    if not copy.exists():
        yield Finding("warning", "missing", [copy.path], repair=partial(repair, copy.update))
    elif damage := _damage(copy.git):
        yield Finding("problem", "damaged", [damage], repair=partial(repair, copy.rebuild))
    elif not copy.is_current(git) and not exam.is_held("store"):
        yield Finding("warning", "lacks the latest commits", repair=partial(repair, copy.update))
    else:
        yield Finding("ok", "up to date")


def lost_notes(exam: Exam) -> Iterator[Finding]:
    if exam.is_held("store"):
        yield Finding("skipped", "a dotmem process is writing")
    elif missing := recover.missing_notes(exam.memory):
        summary = f"history was squashed, rewound or replaced, and {backup.describe(missing)}"
        paths = [f".memory/{path}" for path in (*missing.files, *missing.aged)]
        yield Finding("problem", summary, paths[:10], repair=partial(recover.recover, exam.memory))
    else:
        yield Finding("ok", "none")


def remote(exam: Exam) -> Iterator[Finding]:
    origin = remote_of(exam.project)
    git, url = origin.git, without_password(origin.url())
    if not url:
        yield Finding("ok", "none, so memory is only on this machine")
        return
    try:
        git.run("ls-remote", "--heads", "--", origin.name, env=SILENT | _batch_ssh(git), seconds=REMOTE_SECONDS)
    except GitError as error:
        advice = "`dotmem sync` may ask for a login, and `dotmem sync URL` sets another remote."
        yield Finding("problem", "cannot be reached without asking", [url, without_password(str(error))], advice)
        return
    unsent = int(git.text("rev-list", "--count", "HEAD", "--not", "--remotes"))
    yield Finding("ok", f"reachable, with {count(unsent, 'commit')} to sync" if unsent else "reachable", [url])


def _batch_ssh(git: Git) -> dict[str, str]:
    """ssh would ask on the terminal, whatever git is told. `GIT_SSH` names another program, with other options."""
    command = os.environ.get("GIT_SSH_COMMAND") or git.ask("config", "core.sshCommand")
    if "plink" in command.lower() or (not command and "GIT_SSH" in os.environ):
        return {}
    return {"GIT_SSH_COMMAND": f"{command or 'ssh'} -o BatchMode=yes -o ConnectTimeout=10"}

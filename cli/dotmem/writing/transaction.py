"""Every change to a store goes through here: lock, finish what a crash left, take in hand edits, commit, index."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from dotmem import folders
from dotmem.cache.catalog import Catalog
from dotmem.cache.scan import pages_touched, seal
from dotmem.errors import NoStoreError
from dotmem.project.registry import LOST
from dotmem.project.secrets import redactor_for
from dotmem.recall.workspace import Workspace
from dotmem.store import change as changes
from dotmem.store import conflicts, history, layout, locks
from dotmem.store.change import Change, Journal
from dotmem.store.repo import Repo
from dotmem.text import count
from dotmem.writing import backup, hand_edits, reformatted
from dotmem.writing.regenerate import regenerate
from dotmem.writing.tidy import tidy


@contextmanager
def writing(
    workspace: Workspace, *, timeout: float = 120, index: bool = True, take_in: bool = True
) -> Iterator["Writer"]:
    project = workspace.project
    writer = Writer(workspace)
    if not os.path.isdir(writer.git.git_dir):
        raise NoStoreError(LOST)
    with locks.acquire(project.data, "store", timeout):
        layout.check_format(project.store)
        locks.check_idle(writer.git.git_dir)
        with locks.git_lock(writer.git.git_dir, timeout):
            writer.rescued = conflicts.clear(writer.git)
            writer.recover()
            if take_in:
                writer.take_in()
            yield writer
        writer.update_mirror()
    if index:
        generation = workspace.catalog.meta("generation")
        workspace.index()
        workspace.catalog.set_meta("settled", generation)
        workspace.read(seal, quick=True)


class Writer:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.project = workspace.project
        self.repo = Repo(self.project)
        self.git = self.repo.git
        self.redactor = redactor_for(self.project, workspace.settings)
        self.journal = Journal(self.project.data)
        self.blocked: dict[str, str] = {}  # changed files that must stay out of history, with the reason
        self.hidden: set[str] = set()  # notes that are in no commit, and so on no page
        self.rescued: list[str] = []  # commits that only a conflicted copy of the branch named

    @property
    def catalog(self) -> Catalog:
        return self.workspace.catalog

    def removed_notes(self) -> history.RemovedNotes:
        return history.removed_notes(self.git, self.project.cache)

    def commit(self, change: Change) -> None:
        self.journal.begin(change, self.project.store)
        self._play(change)

    def recover(self) -> None:
        if change := self.journal.unfinished():
            self._play(change, committed=self.repo.has_committed(change))

    def _play(self, change: Change, committed: bool = False) -> None:
        if not committed and (change.files or change.merging):
            self._commit(change, changes.apply(change, self.project.store))
        changes.apply_state_writes(change)
        self.journal.end()

    def _commit(self, change: Change, paths: list[str]) -> None:
        if change.merging:
            head = self.repo.head()
            foreign = [change.merging, f"^{head}"] if head else [change.merging]
            self.workspace.tips = ("HEAD", change.merging) if head else (change.merging,)  # their aged notes are there
        else:
            foreign = self._foreign()
        try:
            paths = [*paths, *regenerate(self.workspace, self.repo, self.hidden, foreign)]
        finally:
            self.workspace.tips = ("HEAD",)
        self._mark("head", self.repo.commit(change, paths))

    def _marked(self, name: str) -> str:
        return folders.read_line(os.path.join(self.project.data, name))

    def _mark(self, name: str, commit: str) -> None:
        folders.write_atomic(os.path.join(self.project.data, name), commit)

    def _foreign(self) -> list[str]:
        """The commits made with plain git since dotmem last made one here, as arguments for `git log`."""
        head, last = self.repo.head(), self._marked("head")
        if not head or head == last:
            return []
        if not (last and self.git.resolve(last)):
            last = self.git.text("log", "-1", "--format=%H", f"--grep=^{history.ACTION}: ")
        return [head, f"^{last}"] if last else [head]

    def take_in(self) -> None:
        """Commit what people changed, as theirs, and catch up with what they did with plain git."""
        states = self._changed_files()
        catalog = self.workspace.refresh()
        moved = self.repo.head() != self._marked("head")
        foreign = self._foreign()
        if states:
            self._commit(hand_edits.describe(catalog, states), list(states))
        elif moved:
            self._commit(Change("index", "Bring MEMORY.md up to date"), [])
        elif pages_touched(catalog):
            self._commit(Change("edit", "Edit MEMORY.md by hand", by_person=True), [])
        if self.hidden - self.blocked.keys():  # a secret was typed into a page
            self._changed_files()
        if states or moved:
            self.sign_reformatted(["HEAD", *foreign[1:]] if foreign else ["HEAD^!"])
            self.tidy()

    def sign_reformatted(self, revisions: list[str]) -> None:
        """Keep dotmem's notes its own where the commits in `revisions` only ran a formatter over them."""
        files = reformatted.signed_again(self.git, self.project.store, revisions) if self.repo.head() else {}
        files = {path: data for path, data in files.items() if path not in self.blocked}
        if files:
            self.commit(Change("sign", f"Sign {count(len(files), 'note')} again after formatting", files=files))

    def _changed_files(self) -> dict[str, str]:
        store = self.project.store
        states = {
            path: state
            for path, state in self.repo.status().items()
            if not layout.is_page(path, layout.read(store, path, 4096) or b"")
        }
        purged = layout.read_ledger(store, layout.PURGED)
        self.blocked = {
            path: why for path in states if (why := hand_edits.block_reason(store, path, self.redactor, purged))
        }
        if staged := [path for path in self.blocked if states[path][0] not in " ?"]:
            self.repo.unstage(staged)
        self.hidden = {path for path in self.blocked if states[path][0] in "?A" and path.isprintable()}
        hand_edits.report_held(self.project, self.blocked, self.redactor)
        waiting = {*self.blocked, *hand_edits.moved_into(self.git, store, self.blocked, states)}
        return {path: state for path, state in states.items() if path not in waiting}

    def tidy(self) -> None:
        catalog = self.workspace.refresh(quick=True)
        any_aged = catalog.column("SELECT 1 FROM tags WHERE kind = 'source' LIMIT 1")
        if any_aged and (files := tidy(catalog, self.removed_notes())):
            self.commit(Change("tidy", "Bring summaries in line with the notes", files=files))

    def update_mirror(self) -> None:
        backup.update(self.workspace, self.rescued)
        self.rescued = []

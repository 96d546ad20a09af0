"""Every change to a store goes through here: lock, finish what a crash left, commit hand edits, commit, index."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from dotmem import folders
from dotmem.errors import InputError, NoStoreError
from dotmem.notes.author import id_for
from dotmem.notes.chapter import Chapter
from dotmem.project import authors, health
from dotmem.project.registry import LOST
from dotmem.recall import new_rules
from dotmem.recall.workspace import Workspace
from dotmem.store import change as changes
from dotmem.store import conflicts, create, history, layout, locks
from dotmem.store.change import Change, Journal
from dotmem.store.repo import Repo
from dotmem.store.store import CONVERSATIONS, PERSONAL
from dotmem.text import count, encoding_problem
from dotmem.writing import backup, corrections, hand_edits, page_files, pages, plain_git, reformatted, typed_text
from dotmem.writing.handbook import Handbook
from dotmem.writing.sharing import Unshared
from dotmem.writing.tidy import tidy

READ_ONLY = "Memory is read-only here, by the `read_only` setting. Nothing was changed."
_FIRST_SUBJECTS = {PERSONAL: "Start personal memory", CONVERSATIONS: "Start keeping conversations"}
_KEEPING_UP = ("init", "merge", "purge", "sign", "tidy")  # the actions that receiving from a remote can call for


@contextmanager
def writing(
    workspace: Workspace, *, timeout: float = 120, index: bool = True, hand_edits_first: bool = True
) -> Iterator["Writer"]:
    """Hold the store's locks, and yield a writer whose catalog is current. Index the changes afterwards."""
    store = workspace.store
    writer = NotesWriter(workspace) if store.holds_notes else Writer(workspace)
    if not store.exists():
        raise NoStoreError(LOST)
    with locks.acquire(store.state.data, "store", timeout):
        layout.check_format(store.path)
        locks.check_idle(store.git_dir)
        with locks.git_lock(store.git_dir, timeout):
            writer.rescued = conflicts.clear(writer.git)
            writer.recover()
            if hand_edits_first:
                writer.commit_hand_edits()
            yield writer
        writer.update_mirror()
    workspace.library.handbook.list_files(workspace.catalog)
    if index:
        catalogs = (workspace.contents, workspace.library.handbook, *workspace.library.borrowed)
        generations = {each.store: each.generation() for each in catalogs}
        workspace.index.update()
        for indexed, generation in generations.items():
            folders.write_atomic(indexed.state.settled, generation)


def start_private_store(workspace: Workspace) -> None:
    """Make the store of personal memory or of conversations, unless it is there."""
    store = workspace.store
    if store.exists() and workspace.git.head():
        return
    with locks.acquire(store.state.data, "store", 120):
        if not store.exists():
            create.create(folders.private_dir(store.path))
    with writing(workspace, index=False, hand_edits_first=False) as writer:
        if not writer.git.head():
            writer.commit(Change("init", _FIRST_SUBJECTS[store.kind], files=dict(create.skeleton(store.kind))))


class Writer:
    """Commits changes to any store."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.project = workspace.project
        self.store = workspace.store
        self.catalog = workspace.catalog
        self.repo = Repo(self.store, self.project.checkout().git)
        self.git = self.repo.git
        self.redactor = workspace.redactor()
        self.journal = Journal(self.store.state.journal)
        self.blocked: dict[str, str] = {}  # changed files that must stay out of history, with the reason
        self.rescued: list[str] = []  # commits that only a conflicted copy of the branch named
        self._hidden: set[str] = set()  # blocked files that are in no commit at all

    def removed_notes(self) -> history.RemovedNotes:
        return self.workspace.removed_notes()

    def handbook(self) -> Handbook:
        """Return the chapters as they are now, to edit them and put them into a change."""
        return Handbook(self.store, self.redactor, self.blocked)

    def commit(self, change: Change) -> None:
        """Write a change's files and make one commit of them, exactly once."""
        if self.workspace.settings.read_only and change.action not in _KEEPING_UP:
            raise InputError(READ_ONLY)
        self.journal.begin(change, self.store.path)
        self._play(change)

    def learn_user(self) -> None:
        """Record the name and the addresses under which notes are the user's."""
        known, user = authors.user(self.project), self.repo.author
        ids = [user.id]
        if user.id and user.id not in known.ids:  # Plain git in the store may use another address than the project's.
            ids.append(id_for(self.git.ask("config", "user.email")))
        authors.add_own(self.project, [user.name], ids)

    @property
    def user(self) -> authors.User:
        return authors.user(self.project, self.workspace.settings.my_emails)

    def recover(self) -> None:
        """Finish a change that a crash cut short."""
        change = self.journal.unfinished()
        if change:
            self._play(change, committed=self.repo.has_committed(change))

    def _play(self, change: Change, committed: bool = False) -> None:
        if not committed and (change.files or change.merging):
            self._commit(change, changes.apply(change, self.store.path))
        changes.apply_state_writes(change)
        self.journal.end()

    def _commit(self, change: Change, paths: list[str]) -> None:
        self.repo.commit(change, paths)
        self.workspace.contents.refresh_after_write()

    def commit_hand_edits(self) -> None:
        """Commit what people changed, as theirs."""
        self.workspace.contents.refresh()
        states = self._changed_files()
        if states:
            self._commit(Change("edit", f"Edit {count(len(states), 'file')} by hand", by_person=True), list(states))

    def _changed_files(self) -> dict[str, str]:
        """Return git's state for each changed file that may be committed, and set `blocked` for the others."""
        states = {}
        for path, state in self.repo.status().items():
            if not layout.is_page(path, self.store.read(path, 4096) or b""):
                states[path] = state
        purged = self.store.ledger(layout.PURGED)
        reasons = {path: hand_edits.block_reason(self.store, path, self.redactor, purged) for path in states}
        self.blocked = {path: reason for path, reason in reasons.items() if reason}
        staged = [path for path in self.blocked if states[path][0] not in " ?"]
        if staged:
            self.repo.unstage(staged)
        self._hidden = {path for path in self.blocked if states[path][0] in "?A" and path.isprintable()}
        hand_edits.report_blocked(self.project, self.store, self.blocked, self.redactor)
        hand_edits.report_encodings(self.project, self.store, states.keys() - self.blocked.keys())
        waiting = {*self.blocked, *hand_edits.moved_into(self.git, self.store.path, self.blocked, states)}
        return {path: state for path, state in states.items() if path not in waiting}

    def tidy(self) -> None:
        """Commit the changes to chapters and summaries that a merge, a revert or a restored note calls for."""
        if not self.store.holds_notes:
            return
        handbook = self.handbook()
        change = Change("tidy", "Drop the lines that rest on what was forgotten")
        handbook.drop_void()
        handbook.put_into(change)
        if change.files:
            self.commit(change)
        if files := self.catalog.has_summaries() and tidy(self.catalog, self.removed_notes()):
            self.commit(Change("tidy", "Bring summaries in line with the notes", files=files))

    def update_mirror(self) -> None:
        """Do nothing, since a store in the user's data folder is where its mirror would be."""


class NotesWriter(Writer):
    """Also keeps MEMORY.md and the mirror of a project's notes current."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        if not self.project.is_personal:
            self.redactor.is_unshared = Unshared(workspace).repeats
        self._pages_read: dict[str, bytes] = {}  # the generated pages, as they were when their edits were kept
        self._caught_up = False  # whether all commits that people made with plain git have been looked at

    def recover(self) -> None:
        self._caught_up = not self.repo.head()
        super().recover()

    def commit(self, change: Change) -> None:
        super().commit(change)
        if change.action in corrections.ACTIONS:
            self._follow(corrections.made_in(self.workspace, ["HEAD^!"], [change.action]))

    def _follow(self, made: list[corrections.Correction]) -> None:
        if made and (change := corrections.follow(self.workspace, self.redactor, made, self.blocked)).files:
            self.commit(change)
            self.workspace.passages.refresh()

    def _commit(self, change: Change, paths: list[str]) -> None:
        self.learn_user()
        if any(map(layout.is_chapter_path, paths)):  # An earlier release may have made the store.
            create.write_attributes(self.git)
        self._clear_preview()
        tips: list[str] = []
        if change.merging:  # the other side's aged notes are in its history
            tips = ["HEAD", change.merging] if self.repo.head() else [change.merging]
            self._caught_up = False
        self.catalog.refresh_after_write(tips)
        self.workspace.library.handbook.refresh()
        written = page_files.write(self.catalog, self._pages_for(change), self._pages_read)
        self._pages_read = {path: data for path, data in written.items() if data is not None}
        head = self.repo.commit(change, [*paths, *written])
        self.catalog.refresh_after_write()  # so that the next hook finds nothing to read, not even a page
        if change.action == "edit":  # The user's own words are no news to them, whoever first set the rule.
            edited = [rule for rule in self.catalog.of_type("rule") if rule.teammate and rule.path in paths]
            new_rules.mark_named(self.project, edited)
        if self._caught_up:
            folders.write_atomic(self.store.state.head, head)

    def _pages_for(self, change: Change) -> dict[str, bytes]:
        """Return the generated pages as they should be after a change.

        An earlier release answers our MEMORY.md with a commit of its own pages. If we answered that in turn, the two
        would never stop. So once this clone is upgraded, such pages stay until it has something else to commit.
        """
        head, theirs = self.repo.head(), {}
        adds_nothing = self.git.is_ancestor(head, change.merging) if change.merging else change.action == "index"
        if head and adds_nothing and page_files.last_written(self.store):
            theirs = page_files.of_earlier_release(self.git, change.merging or head)
        return theirs or {layout.INDEX_PAGE: pages.render(self.workspace.library, tuple(self._hidden)).encode()}

    def commit_hand_edits(self) -> None:
        """Commit what people changed, as theirs, and catch up with what they did with plain git."""
        self.catalog.refresh()
        self.workspace.library.handbook.refresh()
        self._clear_preview()
        moved = self.repo.head() != folders.read_line(self.store.state.head)
        foreign = typed_text.foreign_commits(self.repo)
        self._pages_read = page_files.on_disk(self.store)
        typed_text.save(self.workspace.library, self.repo, self.redactor, self._pages_read, foreign)
        for path, problem in typed_text.unread_pages(self.store).items():
            if encoding_problem(self._pages_read.get(path, b"")):
                health.record(self.project, f"{path} was written anew", problem)
        self._caught_up = True

        states = self._changed_files()
        if states:
            self._commit(hand_edits.describe(self.workspace.library, states), list(states))
        elif moved or self._pages_read != page_files.last_written(self.store):
            self._commit(Change("index", "Bring MEMORY.md up to date"), [])
        made = corrections.made_in(self.workspace, foreign, [""]) if foreign else []
        made += corrections.made_in(self.workspace, ["HEAD^!"], ["edit"]) if states else []
        if foreign:
            self._merge_again(foreign)
        if states or moved:
            self._sign_reformatted(["HEAD", *foreign[1:]] if foreign else ["HEAD^!"])
            self._follow(made)
            self.tidy()

    def _merge_again(self, revisions: list[str]) -> None:
        """Commit what plain git's merges and reverts of chapters have left to do."""
        handbook = self.handbook()
        if not handbook.chapters or any(map(layout.is_chapter_path, self.blocked)):
            return
        merged = plain_git.merged_again(self.git, handbook.chapters, self.git.log("--topo-order", *revisions))
        handbook.chapters = {path: Chapter(path, "") for path in handbook.chapters} | merged
        change = Change("merge", "Merge the handbook by its lines")
        handbook.put_into(change)
        if change.files:
            self.commit(change)

    def _clear_preview(self) -> None:
        """Drop what a reader showed of edits to the pages. They are about to become files."""
        if self.catalog.has_pending():
            self.catalog.set_pending([], [], "")

    def _sign_reformatted(self, revisions: Sequence[str]) -> None:
        """Keep dotmem's notes its own where the commits in `revisions` only ran a formatter over them."""
        files = reformatted.signed_again(self.git, self.store.path, list(revisions)) if self.repo.head() else {}
        files = {path: data for path, data in files.items() if path not in self.blocked}
        if files:
            self.commit(Change("sign", f"Sign {count(len(files), 'note')} again after formatting", files=files))

    def update_mirror(self) -> None:
        if not self.project.is_personal:
            backup.update(self.workspace, self.rescued)
        self.rescued = []

"""What the project's git history says about a note's commit and files. Answers are cached for each commit."""

import os
import time
from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, TypeVar

from dotmem import folders
from dotmem.agents import instruction_files
from dotmem.notes.note import Note
from dotmem.project.registry import Project
from dotmem.project.source import has_word, read_source
from dotmem.recall import branch_work
from dotmem.recall.moves import PATCH, Move, moves_in

DEPTH = "--max-count=5000"  # commits searched
ELSEWHERE = "from branch {}, which is not in this checkout"
_WORK = ("bugfix", "feature", "refactor", "change")
_KEPT_HEADS = 16

if TYPE_CHECKING:
    from typing import Concatenate, ParamSpec

    P = ParamSpec("P")
T = TypeVar("T")


def paths_of(note: Note) -> list[str]:
    """Return those of a note's files that git can be asked about."""
    return [path for path in note.files[:20] if not set("*?[\n\0").intersection(path) and not os.path.isabs(path)]


def cached_for_head(
    question: "Callable[Concatenate[CodeHistory, P], T]",
) -> "Callable[Concatenate[CodeHistory, P], T]":
    """Keep a question's answers while the same commit is checked out."""

    def ask(history: "CodeHistory", /, *arguments: "P.args", **options: "P.kwargs") -> T:
        key = repr((question.__name__, arguments, options))
        if key not in history.answers:
            history.answers[key] = question(history, *arguments, **options)
        answer: T = history.answers[key]
        return answer

    return ask


class CodeHistory:
    """Git has `seconds` in all, and after that a question raises OSError. With no history, every answer is no."""

    def __init__(self, project: Project, seconds: float) -> None:
        self.project = project
        self.checkout = project.checkout()
        self.deadline = time.monotonic() + seconds
        self.branch, self.head = self.checkout.head(seconds)
        self._sources: dict[str, str] = {}
        self._file = os.path.join(project.state.stale_checks, self.head)
        self.answers = folders.read_state(self._file) if self.head else {}
        self._known = len(self.answers)

    def save(self) -> None:
        """Write down the new answers, and drop those for commits that were checked out long ago."""
        if not self.head or len(self.answers) == self._known:
            return
        folder = self.project.state.stale_checks
        try:
            folders.write_state(self._file, self.answers)
            paths = [os.path.join(folder, name) for name in folders.list_dir(folder)]
            for path in sorted(paths, key=os.path.getmtime)[:-_KEPT_HEADS]:
                folders.remove(path)
        except OSError:  # only a cache
            return

    def git(self, *arguments: str) -> str:
        """Return what git prints. Raise OSError if it has not answered in time."""
        seconds = self.deadline - time.monotonic()
        if not self.checkout.top or (seconds > 0 and not self.head):
            return ""
        if seconds <= 0:
            raise TimeoutError
        return self.checkout.ask(*arguments, seconds=seconds)

    @cached_property
    def _subjects(self) -> dict[str, str]:
        lines = self.git("log", DEPTH, "--format=%H %s", "HEAD", "--").split("\n")
        return {line.partition(" ")[0]: line.partition(" ")[2] for line in lines if line}

    @cached_property
    def _reverted(self) -> dict[str, str]:
        """Each commit that stands reverted, with the commit that did it. A revert that was itself reverted is void."""
        marker = "This reverts commit "
        reverted: dict[str, str] = {}
        if any("evert" in subject for subject in self._subjects.values()):
            for record in self.git("log", "-500", "-z", "--format=%H%B", f"--grep={marker}", "HEAD", "--").split("\0"):
                if (revert := record[: len(next(iter(self._subjects)))]) not in reverted:
                    for text in record.split(marker)[1:]:
                        reverted[(text.split() or [""])[0].strip(".,")] = revert
        return reverted

    @cached_for_head
    def commit_problem(self, commit: str, branch: str, tip: str, note_type: str, *paths: str) -> str:
        """Return why a note's commit does not hold here, if it does not.

        `branch` is the note's if that is not the one checked out, and `tip` is where that branch is now.
        """
        full = next((sha for sha in self._subjects if sha.startswith(commit)), "") or self._full_id(commit)
        if not full:  # never fetched, or pruned after a rebase: the files must speak for the note
            return ""
        merged = full in self._subjects or self.git("merge-base", full, "HEAD").strip() == full
        twins = [full] if merged else self._twins(full)
        revert = next((self._reverted[sha] for sha in twins if sha in self._reverted), "")
        if revert and (self._touches(full, paths) if paths else note_type in _WORK):
            return f"commit {commit[:7]} was reverted by {revert[:7]}"
        if merged:  # but work that was not yet committed may have gone onto its branch since
            fork = tip and paths and note_type in _WORK and self.git("merge-base", tip, "HEAD").strip()
            absent = fork == full and tip != full and not self._landed(tip, paths)
        else:
            absent = bool(branch) and not twins and not self._landed(full, paths)
        return ELSEWHERE.format(branch) if absent else ""

    @cached_for_head
    def instruction_files(self) -> list[str]:
        """Return the tracked instruction files of the project's folders."""
        paths = self.git("ls-files", "-z").split("\0")
        return [path for path in paths if path.rpartition("/")[2] in instruction_files.PATTERNS]

    @cached_for_head
    def lacks_lines(self, revision: str, *marks: str) -> bool:
        """Return True unless a branch's lines are in a commit's files, or were added on the way to it.

        Review may have changed some, so it is enough to find the longest, which is the first, or most of the others.
        """
        paths = branch_work.paths_of(marks)
        history = self.git("log", "-200", "--format=", "-p", "--relative", "--no-prefix", "-U0", revision, "--", *paths)
        lines = list(branch_work.added_lines(history))
        lines += [(path, line) for path in paths for line in self.git("show", f"{revision}:./{path}").split("\n")]
        found = {branch_work.mark_of(path, line) for path, line in lines}.intersection(marks)
        return bool(self.head) and marks[0] not in found and 2 * len(found) <= len(marks)

    @cached_for_head
    def cannot_have_landed(self, commit: str, created: str, *paths: str) -> bool:
        """Return True if a note's commit is unknown here, and no commit has touched its files since it was written."""
        if not self.head or self._full_id(commit):
            return False
        return not self.git("log", "-1", "--format=%H", f"--since={created}", "HEAD", "--", *paths)

    def _full_id(self, commit: str) -> str:
        return self.git("rev-parse", "--verify", "--quiet", "--end-of-options", f"{commit}^{{commit}}").strip()

    def _twins(self, commit: str) -> list[str]:
        """Return what a rebase or a cherry-pick made of the commit: those with its subject and its author's date."""
        date, _, subject = self.git("log", "-1", "--format=%at %s", commit, "--").strip().partition(" ")
        alike = [sha for sha, other in self._subjects.items() if other == subject][:20]
        dated = self.git("log", "--no-walk", "--format=%H %at", *alike, "--").splitlines() if alike else []
        return [line.split()[0] for line in dated if line.split()[1] == date]

    def _touches(self, commit: str, paths: tuple[str, ...]) -> bool:
        return bool(
            self.git("diff-tree", "-r", "--root", "--name-only", "--no-commit-id", commit, "--", *paths).strip()
        )

    def _landed(self, commit: str, paths: tuple[str, ...]) -> bool:
        """Return True if a branch's lines are here under other commits, as after a squash merge."""
        span = f"HEAD...{commit}"
        patch = self.git("diff", "--relative", "--no-prefix", "-U0", span, "--", *paths)
        added = [(path, line) for path, line in branch_work.added_lines(patch) if len(line) > 3]
        if 2 * sum(text in self.source(path) for path, text in added) > len(added) or not added:
            return True
        path, longest = max(added, key=lambda pair: len(pair[1]))  # it may have landed and been edited since
        return bool(self.git("log", "-1", "--format=%H", f"-S{longest[:2000]}", f"{commit}..HEAD", "--", path).strip())

    def exists(self, path: str) -> bool:
        return os.path.lexists(os.path.join(self.project.here, path))

    def source(self, path: str) -> str:
        if path not in self._sources:
            self._sources[path] = read_source(self.project, path)
        return self._sources[path]

    def heirs(self, path: str) -> set[str]:
        """Return a file if it exists, or else those that took its lines. A short path stands for all that end in it."""
        seen, waiting = set(), {path}
        while waiting:
            seen.add(name := waiting.pop())
            if not self.exists(name):
                successors = self._successors(name) or [move.new for move in self.uncommitted_moves if move.old == name]
                waiting |= set(successors) - seen
        return set(filter(self.exists, seen))

    @cached_for_head
    def _successors(self, path: str) -> list[str]:
        commit = self.git("log", "-1", "--format=%H", "--diff-filter=D", "--no-renames", "HEAD", "--", path).strip()
        if not commit:
            tracked = self.git("ls-tree", "-r", "--name-only", "-z", "HEAD").split("\0")
            return [] if path in tracked else [name for name in tracked if name.endswith(f"/{path}")][:10]
        moves = moves_in(self.git("show", "--format=", *PATCH, commit, "--"), {})
        return [move.new for move in moves if f"{move.old}/".startswith(f"{path.rstrip('/')}/")]

    @cached_property
    def _untracked(self) -> list[str]:
        return self.git("ls-files", "--others", "--exclude-standard", "-z").split("\0")[:-1][:200]

    @cached_property
    def uncommitted_moves(self) -> list[Move]:
        patch = self.git("diff-index", *PATCH, "HEAD", "--")
        return moves_in(patch, {path: self.source(path) for path in self._untracked}) if patch else []

    @cached_property
    def _changed(self) -> list[str]:
        return self.git("diff-index", "--name-only", "--relative", "-z", "HEAD", "--").split("\0") + self._untracked

    @cached_for_head
    def _committed_with(self, word: str) -> list[str]:
        found = self.git("grep", "-lIFwz", "--no-full-name", "--no-color", "-e", word, "HEAD", "--").split("\0")
        return [name.removeprefix("HEAD:") for name in found[:20]]

    def files_with(self, word: str) -> set[str]:
        """Return some of the project's files that have a word, if any has."""
        found = {path for path in self._committed_with(word) if has_word(self.source(path), word)}
        return found or {path for path in self._changed if has_word(self.source(path), word)}

    @cached_for_head
    def once_held(self, identifier: str, commit: str, created: str, *paths: str) -> bool:
        """Return True if one of the files had the identifier when the note was written."""
        then = [commit] if commit.isalnum() else self._checked_out_at(created, paths)
        return any(has_word(self.git("show", f"{sha}:./{path}"), identifier) for sha in then for path in paths)

    def _checked_out_at(self, created: str, paths: tuple[str, ...]) -> list[str]:
        """Return the commit of a moment. A note without a time may be from after any change to its files that day.

        Git is given paths only together with a first date, or it would walk all history for a file that seldom changes.
        """
        then = self.git("rev-list", "-1", f"--before={created}", "HEAD", "--").split()
        day_end = created.replace("T00:00:00", "T23:59:59")
        if day_end != created:
            day = (f"--since={created}", f"--before={day_end}")
            then += self.git("rev-list", "-20", *day, "HEAD", "--", *paths).split()
        return then

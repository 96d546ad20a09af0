"""What the project's git history says about a note's commit and files. Each answer is text, and empty for "no"."""

import os
import time
from functools import cached_property

from dotmem.project.checkout import Checkout
from dotmem.project.registry import Project
from dotmem.project.source import has_word, read_source
from dotmem.recall import branch_work

DEPTH = "--max-count=5000"  # commits searched
ELSEWHERE = "from branch {}, which is not in this checkout"
_WORK = ("bugfix", "feature", "refactor", "change")


class CodeHistory:
    """Every question raises OSError if git has not answered by `deadline`, a time of `time.monotonic`."""

    def __init__(self, project: Project, checkout: Checkout, deadline: float) -> None:
        self.project = project
        self.checkout = checkout
        self.deadline = deadline

    def git(self, *arguments: str) -> str:
        return self.checkout.ask(*arguments, seconds=self.deadline - time.monotonic())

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

    def commit_problem(self, commit: str, branch: str, tip: str, note_type: str, *paths: str) -> str:
        """Return why a note's commit does not hold here, if it does not.

        `branch` is the note's if that is not the one checked out, and `tip` is where that branch is now.
        """
        full = next((sha for sha in self._subjects if sha.startswith(commit)), "")
        full = full or self.git("rev-parse", "--verify", "--quiet", "--end-of-options", f"{commit}^{{commit}}").strip()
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

    def lacks_lines(self, revision: str, *marks: str) -> str:
        """Return "yes" unless a branch's lines are in a commit's files, or were added on the way to it.

        Review may have changed some, so it is enough to find the longest, which is the first, or most of the others.
        """
        paths = branch_work.paths_of(marks)
        history = self.git("log", "-200", "--format=", "-p", "--relative", "--no-prefix", "-U0", revision, "--", *paths)
        lines = list(branch_work.added_lines(history))
        lines += [(path, line) for path in paths for line in self.git("show", f"{revision}:./{path}").split("\n")]
        found = {branch_work.mark_of(path, line) for path, line in lines}.intersection(marks)
        return "" if marks[0] in found or 2 * len(found) > len(marks) else "yes"

    def cannot_have_landed(self, commit: str, created: str, *paths: str) -> str:
        """Return "yes" if a note's commit is unknown here, and no commit has touched its files since it was written."""
        if self.git("rev-parse", "--verify", "--quiet", "--end-of-options", f"{commit}^{{commit}}"):
            return ""
        return "" if self.git("log", "-1", "--format=%H", f"--since={created}", "HEAD", "--", *paths) else "yes"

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
        sources = {path: read_source(self.project, path) for path in {path for path, _ in added}}
        if 2 * sum(text in sources[path] for path, text in added) > len(added) or not added:
            return True
        path, longest = max(added, key=lambda pair: len(pair[1]))  # it may have landed and been edited since
        return bool(self.git("log", "-1", "--format=%H", f"-S{longest[:2000]}", f"{commit}..HEAD", "--", path).strip())

    def renamed(self, path: str) -> str:
        """Return the name that commits have since given to a file."""
        current = path
        for _ in range(10):
            commit = self.git(
                "log", "-1", "--format=%H", "--diff-filter=D", "--no-renames", "HEAD", "--", current
            ).strip()
            show = ("diff-tree", "-r", "-M", "-z", "--name-status", "--no-commit-id", "--relative", "--diff-filter=R")
            fields = self.git(*show, commit).split("\0") if commit else []
            if not (moved := dict(zip(fields[1::3], fields[2::3], strict=True)).get(current)):
                return ""
            if self.is_tracked(current := moved):
                return current
        return ""

    def ending_with(self, path: str) -> str:
        """Return the first two files whose paths end in this one, a line each."""
        return "\n".join([name for name in self._tracked if name.endswith(f"/{path}")][:2])

    @cached_property
    def _tracked(self) -> list[str]:
        return self.git("ls-files", "-z").split("\0")

    def is_tracked(self, path: str) -> str:
        return self.git("ls-tree", "--name-only", "HEAD", "--", path).strip()

    def moved_in_work_tree(self, path: str) -> str:
        """Return the new name of a file, for a rename that is not committed yet."""
        lines = set(self.git("show", f"HEAD:./{path}").split("\n")) - {""}
        for candidate in self._new_files:
            if 2 * len(lines.intersection(read_source(self.project, candidate).split("\n"))) > len(lines):
                return candidate
        return ""

    @cached_property
    def _new_files(self) -> list[str]:
        staged = self.git("diff-index", "--cached", "--name-only", "--relative", "--diff-filter=A", "-z", "HEAD")
        names = (staged + self.git("ls-files", "--others", "--exclude-standard", "-z")).split("\0")
        return [name for name in names[:200] if os.path.isfile(os.path.join(self.project.here, name))]

    def once_held(self, identifier: str, commit: str, created: str, *paths: str) -> str:
        """Return True if one of the files had the identifier when the note was written."""
        day_end = created.replace("T00:00:00", "T23:59:59")  # a note without a time is from some time that day
        limit = "-20" if day_end != created else "-1"
        then = [commit]
        if not commit.isalnum():
            then = self.git("rev-list", limit, f"--before={day_end}", "HEAD", "--", *paths).split()
        held = any(has_word(self.git("show", f"{sha}:./{path}"), identifier) for sha in then for path in paths)
        return "yes" if held else ""

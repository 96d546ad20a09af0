"""The commits behind a place, read straight from git, so that those beyond the index's limit are among them."""

import os
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from dotmem.cache.sources.commits import ID_LENGTH, passage_of
from dotmem.folders import read_lines
from dotmem.notes.passage import Passage
from dotmem.privacy.redactor import Redactor
from dotmem.project import commit_log
from dotmem.project.checkout import Checkout
from dotmem.project.diffs import UNCOMMITTED, Line
from dotmem.recall.why import blame
from dotmem.recall.why.blame import Change
from dotmem.recall.why.place import Place
from dotmem.recall.workspace import Workspace
from dotmem.store import layout
from dotmem.text import count

FEW_FILES = 10  # A commit that changes no more is likely about one thing.


class Step(NamedTuple):
    commit: Passage
    changes: Sequence[Change]  # one for each file that the lines were in
    path: str  # of the first, as notes spell it
    files: int  # how many it changed in all

    @property
    def lines(self) -> int:
        return sum(len(change.after) for change in self.changes)

    def reverts(self, other: "Step") -> bool:
        """After a rebase, only the subject that git gave a revert still names what it reverted."""
        commit, earlier = self.commit, other.commit
        by_subject = commit.title == f'Revert "{earlier.title}"' and commit.created >= earlier.created
        return earlier.id in commit.supersedes or by_subject


class Trail(NamedTuple):
    steps: list[Step]  # each before its ancestors
    uncommitted: Sequence[Change]
    paths: list[str]  # where the code is and was, as notes spell them
    caveats: list[str]


def follow(workspace: Workspace, place: Place, redactor: Redactor) -> Trail:
    checkout = workspace.project.checkout()
    if not checkout.top:
        return Trail([], [], [place.path], ["This folder is not under git, so it has no commits to tell."])
    prefix = f"{os.path.relpath(checkout.folder, checkout.top)}/".replace(os.sep, "/").removeprefix("./")
    caveats: list[str] = []
    by_sha = defaultdict(list)
    for change in _changes(Checkout(checkout.top), prefix + place.path, place, caveats):
        by_sha[change.sha].append(change)
    paths = [line.path for changes in by_sha.values() for change in changes for line in change.before]
    paths += [change.path for changes in by_sha.values() for change in changes]
    paths = [place.path, *(path.removeprefix(prefix) for path in paths if path.startswith(prefix))]

    uncommitted = [change for change in by_sha.pop(UNCOMMITTED, []) if not change.is_layout]
    # Git blames the oldest commit of a shallow clone for all that came before it.
    cut_off = by_sha.keys() & read_lines(os.path.join(checkout.common_dir, "shallow"))
    hidden = workspace.project.store.ledger(layout.FORGOTTEN)
    # A rebase or a cherry-pick keeps a commit's date, so only ancestry says which change was the last.
    history = checkout.ask("rev-list", "--author-date-order", "HEAD", "--", seconds=blame.SECONDS).split()
    shas = [sha for sha in history if sha in by_sha and sha not in cut_off and sha[:ID_LENGTH] not in hidden]
    steps, passed_over = [], 0
    # Of lines, the blame has shown whether only their layout changed. Of a file, only the commit's changes do.
    commits = list(commit_log.read(checkout, shas, with_changes=not place.lines))
    reverted = {sha for commit in commits for sha in commit.reverts}
    for commit in commits:
        changes = by_sha[commit.sha]
        is_layout = all(change.is_layout for change in changes) or set(paths).isdisjoint(commit.paths or paths)
        if (is_layout or commit.is_noise) and commit.sha not in reverted:
            passed_over += 1
        else:
            path = changes[0].path.removeprefix(prefix)
            steps.append(Step(passage_of(commit, redactor), changes, path, len(commit.paths)))
    if passed_over:
        caveats.append(f"Passed over {count(passed_over, 'commit')}: moves, reformatting or a bot's work.")
    if cut_off:
        caveats.append("The story begins before this shallow clone does. `git fetch --unshallow` gets the rest.")
    return Trail(steps, uncommitted, list(dict.fromkeys(paths)), caveats)


def _changes(top: Checkout, path: str, place: Place, caveats: list[str]) -> list[Change]:
    is_committed = bool(top.ask("ls-tree", "HEAD", "--", path))
    if place.lines:
        lines = [Line(path, number, text) for number, text in zip(place.lines, place.code, strict=True)]
        changes, is_whole = blame.of_lines(top, lines, is_committed=is_committed)
        if not is_whole:
            caveats.append("Not every line was followed to its start. Ask about fewer lines to go further back.")
        if changes:
            return changes
        caveats.append("Git could not follow the lines, as happens in a partial clone. This is the whole file's story.")
    changes = blame.of_file(top, path)
    if len({change.sha for change in changes}) >= blame.MAX_LOGGED:
        caveats.append(f"Of the commits that left no line behind, only the newest {blame.MAX_LOGGED} were read.")
    if not os.path.exists(os.path.join(top.top, path)):
        caveats.append("The file has been deleted or renamed.")
    elif not is_committed and not changes:
        return [Change(UNCOMMITTED, path)]
    return changes

"""Makes the story of a place: quotes each commit, episode, note and document behind it, and keeps the weightiest."""

import heapq
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

from dotmem.cache.index.terms import terms
from dotmem.notes import dates, document
from dotmem.notes.note import CONVERSATION, Note
from dotmem.notes.passage import Passage
from dotmem.project.commit_log import MANY_FILES
from dotmem.project.diffs import UNCOMMITTED, Line
from dotmem.recall import present
from dotmem.recall.abridging import abridged
from dotmem.recall.account import Focus, account
from dotmem.recall.commit_links import episode_behind
from dotmem.recall.documents import decision_of
from dotmem.recall.episode import Episode, episode_of
from dotmem.recall.excerpts import excerpt, sentences
from dotmem.recall.paragraphs import GAP
from dotmem.recall.why import records, trail
from dotmem.recall.why.blame import Change
from dotmem.recall.why.place import Place
from dotmem.recall.why.story import Reason, Story
from dotmem.recall.why.trail import FEW_FILES, Step
from dotmem.recall.workspace import Workspace
from dotmem.text import count, decode, one_line, printable

ROOM = 500  # bytes, for the words of one commit, note or document
ACCOUNT_ROOM = 700
SHOWN_LINES = 2  # of code, on either side of a change
SHOWN_WIDTH = 160
AROUND = 100  # lines on either side of one, in which a secret that covers it may begin or end
MAX_EPISODES = 100
OF_THE_FILE = 2  # notes and documents that are told of some lines, though they only name the file

# What each thing adds to a reason's weight. A commit also has its share of the lines.
LATEST = 4.0  # the last change is always told
TIED = 2.0  # a note or a document that is about these very lines
EXPLAINS = 1.0
UNDONE = 1.0


class _Candidate(NamedTuple):
    weight: float
    reason: Reason
    step: Step | None = None
    goes_with: Sequence[str] = ()  # the ids of the reasons that it undid, or that undid it


def tell(workspace: Workspace, place: Place, limit: int) -> Story:
    return _Teller(workspace, place).story(limit)


class _Teller:
    def __init__(self, workspace: Workspace, place: Place) -> None:
        self.workspace = workspace
        self.place = place
        self.redactor = workspace.redactor()
        self.trail = trail.follow(workspace, place, self.redactor)
        self.names = records.names_in(place)
        self.query = dict.fromkeys(terms("\n".join([Path(place.path).stem, *place.code[:50]])), 1.0)
        self.episodes: dict[str, Episode] = {}  # those that a reason tells

    def story(self, limit: int) -> Story:
        commits = list(self._commits())
        by_hand = {each.reason.id for each in commits if not each.reason.episode}
        candidates = [*commits, *self._edits(by_hand), *self._notes_and_documents()]
        chosen = _weightiest(candidates, limit)
        of_commits = [self._with_code(each.reason, each.step.changes) for each in chosen if each.step]
        others = sorted((each.reason for each in chosen if not each.step), key=attrgetter("created"), reverse=True)
        # Each of the two keeps its order.
        reasons = list(heapq.merge(of_commits, others, key=attrgetter("created"), reverse=True))
        if self.trail.uncommitted:
            changed = dates.iso(os.path.getmtime(os.path.join(self.workspace.project.here, self.place.path)))
            pending = Reason("uncommitted", "", changed, "Not committed yet")
            reasons.insert(0, self._with_code(pending, self.trail.uncommitted))
        only_line = [Line(self.place.path, 0, text) for text in self.place.code if len(self.place.code) == 1]
        code = self._shown(UNCOMMITTED, only_line)
        left_out = len(candidates) - len(chosen)
        return Story(str(self.place), self.place.lines, "".join(code), reasons, left_out, self.trail.caveats)

    def _commits(self) -> Iterator[_Candidate]:
        steps = self.trail.steps
        most_lines = max((step.lines for step in steps), default=0)
        for step in steps:
            commit = step.commit
            undid = [other.commit for other in steps if step.reverts(other)]
            undone_by = [other.commit for other in _standing_reverts(step, steps)]
            remarks = [f"reverts {other.id}" for other in undid] + self._extent(step)
            reason = Reason(commit.type, commit.id, commit.created, commit.title, commit.author, remarks=remarks)
            reason = reason._replace(text=self._quoted(commit.body, is_about_much=step.files > FEW_FILES))
            if undone_by:
                reason = reason._replace(dropped=f"reverted on {dates.day(undone_by[0].created)} by {undone_by[0].id}")
            episode = episode_behind(self.workspace.library, commit)
            if episode and episode.id in self.episodes:
                reason = reason._replace(episode=episode.passages[0].id)
            elif episode:
                reason = reason._replace(episode=episode.passages[0].id, account=self._account(episode))
            weight = step.lines / (most_lines or 1) + EXPLAINS * bool(commit.says_much or episode)
            weight = weight / (2 if step.files > MANY_FILES else 1) + UNDONE * bool(undid or undone_by)
            if step is steps[0]:
                weight += LATEST
            yield _Candidate(weight, reason, step, [other.id for other in (*undid, *undone_by)])

    def _extent(self, step: Step) -> list[str]:
        """Return remarks on how much of the code a commit touched, where that was, and how much else it touched."""
        remarks = []
        removed = sum(len(change.before) for change in step.changes)
        if len(self.place.lines) > 1:
            verb = "changed" if removed else "added"
            remarks.append(f"{verb} {count(step.lines, 'line')}" if step.lines else f"removed {count(removed, 'line')}")
        elif self.place.lines and step.lines and not removed:
            remarks.append("added the line")
        if step.path != self.place.path:
            remarks.append(f"in {one_line(printable(step.path), 200)}")
        if step.files > FEW_FILES:
            remarks.append(f"one of {count(step.files, 'file')}")
        return remarks

    def _edits(self, open_commits: set[str]) -> Iterator[_Candidate]:
        """Yield the episodes whose edits someone else committed, or nobody has.

        For lines, those are the last before each of `open_commits`, and any that speak of their names.
        """
        if self.trail.uncommitted or not self.trail.steps:
            open_commits.add(UNCOMMITTED)
        edits = records.edits(self.workspace, self.trail, self.names)
        edits = [edit for edit in edits if edit.passage.episode not in self.episodes]
        branch = self.workspace.project.checkout().head()[0]
        for passage, commit, name in sorted(edits, key=lambda edit: not edit.name):
            is_behind = commit in open_commits
            open_commits.discard(commit)
            if self.place.lines and not (is_behind or name):
                continue
            if len(self.episodes) >= MAX_EPISODES:
                return
            episode = episode_of(self.workspace.library, passage)
            remarks = [f"edited the file before {commit}" if commit and is_behind else "edited the file"]
            if name:
                remarks.append(f"names {name}")
            if not commit and passage.branch not in ("", branch):
                remarks.append(f"on branch {passage.branch}")
            first = episode.passages[0]
            title = one_line(first.title, 100)
            lines = self._account(episode).split("\n")
            told = "\n".join(line for line in lines if line != f"Asked: {title}")
            who = f"the user and {first.agent}" if first.by_person else first.agent
            reason = Reason(CONVERSATION, first.id, passage.created, title, who, remarks=remarks, account=told)
            yield _Candidate(EXPLAINS + (LATEST if is_behind and not commit else EXPLAINS * is_behind), reason)

    def _notes_and_documents(self) -> Iterator[_Candidate]:
        library = self.workspace.library
        notes = list(records.notes(self.workspace, self.trail, self.names, list(self.episodes.values())))
        found = [
            *records.with_lines(self.workspace, self.trail, self.names, notes),
            *records.documents(self.workspace, self.trail, self.names),
        ]
        found.sort(key=lambda tied: tied.entry.created, reverse=True)
        if self.place.lines:
            loose = [tied for tied in found if not tied.tie and _concludes(tied.entry)]
            found = [*(tied for tied in found if tied.tie), *loose[:OF_THE_FILE]]
        seen = set()
        for entry, tie in found:
            weight = TIED if _concludes(entry) else EXPLAINS
            if self.place.lines and not tie:
                weight, tie = EXPLAINS / 2, "about the file"
            if isinstance(entry, Passage):
                yield _Candidate(weight, self._of_line(entry, tie) if entry.is_line else self._of_document(entry, tie))
                continue
            chain = [entry, *records.replaced_or_replacing(library, entry)]
            for note in chain:
                if note.id not in seen:
                    seen.add(note.id)
                    reason = self._of_note(note, tie if note is entry else "")
                    yield _Candidate(weight, reason, None, [other.id for other in chain])

    def _of_note(self, note: Note, tie: str) -> Reason:
        writer = note.author or "a person" if note.by_person else note.agent or "dotmem"
        remarks = [tie, "" if note.teammate else present.whose(note)]
        remarks += present.marks(note._replace(superseded_by="", summary=""))
        remarks += [f"supersedes {name}" for name in note.supersedes]
        body = "" if note.body.rstrip(".") == note.title.rstrip(".") else note.body
        return Reason(
            note.type,
            note.id,
            note.created,
            one_line(note.title, 200),
            who=one_line(note.teammate or writer, 60),
            text=self._quoted(body),
            remarks=list(filter(None, remarks)),
            dropped=note.superseded_by and f"superseded by {note.superseded_by}",
        )

    def _of_line(self, line: Passage, tie: str) -> Reason:
        remarks = list(filter(None, (tie, *present.marks(line))))
        title, text = present.place_of(line), self._quoted(line.body)
        return Reason(line.type, line.id, line.created, title, line.path, text, remarks)

    def _of_document(self, passage: Passage, tie: str) -> Reason:
        """An ADR is quoted by its decision, unless another passage names the code."""
        if not any(name in passage.body for name in self.names):
            passage = decision_of(self.workspace.library, passage)
        is_outdated = document.is_outdated(passage.status)
        return Reason(
            passage.type,
            passage.id,
            passage.created,
            passage.title.removesuffix(f": {passage.heading}"),
            who=passage.path,
            text=self._quoted(passage.body),
            remarks=list(filter(None, ("" if is_outdated else passage.status, tie))),
            dropped=passage.status if is_outdated else "",
        )

    def _quoted(self, text: str, *, is_about_much: bool = False) -> str:
        """Return the paragraphs that bear most on the code, or of a text about much else, only the sentences."""
        unwrapped = re.sub(r"(?<=\S)\n(?![\s>|#]|```|[-*+] |\d+[.)] )", " ", text)
        if text and is_about_much:
            return excerpt(sentences(unwrapped), self.query, ROOM / 2, ())
        return abridged(unwrapped, ROOM, self.query)

    def _account(self, episode: Episode) -> str:
        self.episodes[episode.id] = episode
        return account(episode, Focus(self.query, {}), ACCOUNT_ROOM).text

    def _with_code(self, reason: Reason, changes: Sequence[Change]) -> Reason:
        """Add what a change did to the lines, if that is short and says more than the code as it is now."""
        change, *others = changes
        before = [line for line in change.before if line.text not in {line.text for line in change.after}]
        if others or not self.place.lines or max(len(change.before), len(change.after)) > SHOWN_LINES:
            return reason
        if not before and {line.text for line in change.after} <= set(self.place.code):
            return reason
        parent = f"{change.sha}^" if change.sha else "HEAD"
        return reason._replace(before=self._shown(parent, before), after=self._shown(change.sha, change.after))

    def _shown(self, revision: str, lines: Iterable[Line]) -> list[str]:
        """Return lines of code redacted. One line alone may not show that it is a secret, as in a private key."""
        project = self.workspace.project
        shown = []
        for path, _, text in lines:
            if revision == UNCOMMITTED:
                source = decode(Path(project.here, self.place.path).read_bytes())
            else:
                source = project.checkout().git("cat-file", "blob", f"{revision}:{path}")
            rows = [row.strip() for row in printable(source).split("\n")]
            words = printable(text).strip()
            if self.redactor.is_secret_file(path) or words not in rows:
                continue
            at = rows.index(words)
            around = rows[max(at - AROUND, 0) : at + AROUND]
            redacted = self.redactor.redact("\n".join(around)).split("\n")
            if len(redacted) == len(around):
                row = redacted[min(at, AROUND)]
                shown.append(row if len(row) <= SHOWN_WIDTH else row[:SHOWN_WIDTH] + GAP)
        return shown


def _concludes(entry: Note | Passage) -> bool:
    return isinstance(entry, Passage) or entry.is_vouched_for


def _standing_reverts(step: Step, steps: Sequence[Step]) -> list[Step]:
    """Return the commits that reverted one, and were not reverted in turn."""
    others = [other for other in steps if other is not step]
    return [other for other in others if other.reverts(step) and not _standing_reverts(other, others)]


def _weightiest(candidates: list[_Candidate], limit: int) -> list[_Candidate]:
    """Return the weightiest, in their own order. What was undone is told with what undid it, if there is room."""
    ranked = sorted(candidates, key=lambda each: -each.weight)
    known = {each.reason.id for each in candidates}
    ids = dict.fromkeys(name for each in ranked for name in (each.reason.id, *each.goes_with) if name in known)
    chosen = set(list(ids)[:limit])
    return [each for each in candidates if each.reason.id in chosen]

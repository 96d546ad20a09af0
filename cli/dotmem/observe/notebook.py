"""Decides what an observer's drafts change in memory. Live capture and imports both go through here.

An observer only proposes. What it names by id is checked first, so a wrong id changes nothing, a person's note is
never rewritten, and no rule is set in a batch in which no person spoke.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

from dotmem.cache.outline import Outline
from dotmem.notes import dates, scope, todo
from dotmem.notes.author import NOBODY, Author
from dotmem.notes.compose import UNTITLED, compose, revise
from dotmem.notes.note import OBSERVATION_TYPES, PASSAGES, REMEDY_FAILED, TOOLING, Note, derived_id
from dotmem.notes.scope import Limits
from dotmem.observe import novelty, quoted_rules, remedies
from dotmem.observe.batch import Batch, Draft, WriteUp
from dotmem.observe.note_fields import observation_fields, replacing
from dotmem.privacy.redactor import Redactor
from dotmem.project import met_errors, private
from dotmem.recall.chapters import rests_on_a_person
from dotmem.recall.precedence import standing_rules
from dotmem.recall.workspace import Workspace
from dotmem.store import history, layout
from dotmem.writing.handbook import Edit, Handbook

SEEN_IN = "seen_in"  # a frontmatter key: a digest of each session that `seen` has counted
_MAX_SEEN_IN = 200
_MAX_OPEN_WORK = 30
_RECURRING = 3  # sessions, after which an error is a lesson even if its remedy differed
_MAX_REMEDIES = 100
_AMENDABLE = (*OBSERVATION_TYPES, "rule", "lesson", "todo")


class Notebook:
    """Memory, together with the notes that have been written or revised here and are not committed yet.

    With `is_past`, the batches are those of old sessions, which may not undo anything that was written after them.
    A notebook writes to one store. With `is_own` that is personal memory, and it takes only the drafts that are not
    the project's. Either kind reads the rules of both.
    """

    def __init__(
        self,
        workspace: Workspace,
        redactor: Redactor,
        author: Author = NOBODY,
        *,
        is_past: bool = False,
        is_own: bool = False,
    ) -> None:
        self.changed: dict[str, Note] = {}  # by id
        self.to_close: list[tuple[Note, str]] = []  # People's todos, with their new status.
        self.edits: list[Edit] = []  # to the handbook
        self.repeats = 0  # How many drafts said what memory held already.
        self._workspace = workspace
        self._redactor = redactor
        self._author = author
        self._is_past = is_past
        self._is_own = is_own
        self._superseded: set[str] = set()

    def get(self, note_id: str) -> Note | None:
        held = (catalog.get(note_id) for catalog in self._workspace.library.of_rules)
        return self.changed.get(note_id) or next(filter(None, held), None)

    def written(self) -> list[Note]:
        """Return the notes that were written or revised here, and are still current."""
        return [note for note in self.changed.values() if self._is_current(note)]

    def standing(self) -> list[Note]:
        """Return the rules in force and the open work, as they are with the changes made here."""
        held = {note.id: note for note in standing(self._workspace)}
        current = [note for note in (held | self.changed).values() if note.id not in self._superseded]
        open_work = [note for note in current if note.type == "todo" and todo.status(note) == todo.OPEN]
        return [note for note in current if note.type == "rule"] + open_work[-_MAX_OPEN_WORK:]

    def take(self, batch: Batch, result: WriteUp, own_fields: Callable[[int], dict[str, Any]] | None = None) -> None:
        """Apply a write-up. `own_fields` gives the id and more frontmatter of a new note, by its draft's number."""
        for note_id, status in result.closed.items():
            self._close(batch, note_id, status)
        for number, draft in enumerate(result.drafts):
            if draft.type == "rule" and not batch.has_own_words():
                continue
            if (draft.scope != scope.PROJECT) != self._is_own:  # See `operations.rules`.
                continue
            note = None
            if draft.error:
                self._count_error(batch, draft, own_fields(number) if own_fields else {})
            elif (note := self.get(draft.amends)) and self._may_amend(batch, note):
                self._amend(batch, note, draft)
            elif note := self._repeated(batch, draft):
                self.repeats += 1
                self._strengthen(batch, note)
            elif draft.title:
                note = self._add(batch, draft, own_fields(number) if own_fields else {})
            if note and not self._is_own:
                self._add_lines(batch, draft, note)
        if not self._is_own:
            self._rearrange(batch, result)
            self._mark_remedies(batch)

    def _mark_remedies(self, batch: Batch) -> None:
        """Record in each note whose remedy the batch tried that it failed, or that it works again."""
        held = Outline(self._workspace.catalog).tagged("concept", TOOLING, _MAX_REMEDIES) if batch.actions else []
        for note in ({each.id: each for each in held} | self.changed).values():
            failed = remedies.has_failed(note, batch.actions)
            if failed is None or not self._may_revise(note) or not self._may_undo(batch, note):
                continue
            extra = {key: value for key, value in note.extra.items() if key != REMEDY_FAILED}
            if failed:
                extra[REMEDY_FAILED] = time_of(batch)
            if extra != note.extra:
                self._revise(batch, note, extra=extra)

    def _add_lines(self, batch: Batch, draft: Draft, note: Note) -> None:
        cites = [note.id, *filter(None, [draft.commit[:12]])]
        for title, section, text, replaces in draft.lines:
            old = list(filter(self._may_drop, replaces))
            add = partial(Handbook.add, title=title, section=section, text=text, replaces=old)
            self.edits.append(partial(add, cites=cites, date=time_of(batch)))

    def _may_drop(self, line_id: str) -> bool:
        line = self._workspace.library.handbook.get(line_id)
        return not (line and rests_on_a_person(self._workspace.catalog, line.cites))

    def _rearrange(self, batch: Batch, result: WriteUp) -> None:
        for line_id in filter(self._may_drop, result.retired_lines):
            self.edits.append(partial(Handbook.retire, line_id=line_id, as_of=time_of(batch)))
        for title, read_when, takes in result.chapters:
            self.edits.append(partial(Handbook.start, title=title, read_when=read_when))
            self.edits += [partial(Handbook.move, line_id=line_id, title=title) for line_id in takes]

    def _count_error(self, batch: Batch, draft: Draft, own: dict[str, Any]) -> None:
        """Count an error that was got past. If it recurs and no remedy does, it is a lesson as it last went."""
        lesson_id = derived_id("recurring error", draft.error)
        remedy_id = derived_id("repeated workaround", draft.workaround)
        sighting = met_errors.Sighting(lesson_id, derived_id("seen in", batch.session), time_of(batch), remedy_id)
        met = met_errors.add(self._workspace.project, sighting)
        sessions = list(dict.fromkeys(each.session for each in met))
        lesson = self.get(lesson_id)
        if draft.workaround:
            replaced = [lesson.id] if lesson and self._is_current(lesson) and self._may_revise(lesson) else []
            self._count_workaround(batch, draft, own, replaced)
        if lesson:
            if self._is_current(lesson):
                self._strengthen(batch, lesson)
        elif len(sessions) >= _RECURRING:
            ids = {lesson_id, *(each.lesson for each in met)}
            if not any(map(self.get, ids)) and self._gone.isdisjoint(ids):
                counted = own.get("extra", {}) | {"seen": len(sessions), SEEN_IN: sessions[-_MAX_SEEN_IN:]}
                self._add(batch, replace(draft, type="lesson"), {"id": lesson_id, "extra": counted})

    def _count_workaround(self, batch: Batch, draft: Draft, own: dict[str, Any], replaced: list[str]) -> None:
        """Note a workaround, make a lesson of it in the second session that needs it, and count it from then on.

        Both ids come from the workaround itself, so every clone agrees on them, and a deleted note stays away.
        """
        first_id, lesson_id = (derived_id(stage, draft.workaround) for stage in ("workaround", "repeated workaround"))
        first = self.get(first_id)
        if lesson := self.get(lesson_id):
            if self._is_current(lesson):
                self._strengthen(batch, lesson)
        elif not self._gone.isdisjoint((first_id, lesson_id)):
            return
        elif not first:
            self._add(batch, draft, own | {"id": first_id})
        elif first.session != batch.session and self._is_current(first):
            counted = {"seen": 2, SEEN_IN: [derived_id("seen in", first.session)]}
            fields = {"id": lesson_id, "extra": own.get("extra", {}) | counted}
            fields["supersedes"] = replaced if first.by_person or first.pinned else [first_id, *replaced]
            self._add(batch, replace(draft, type="lesson"), fields)

    @cached_property
    def _gone(self) -> set[str]:
        """The ids of the notes that people have deleted."""
        store = self._workspace.store
        removed = history.removed_notes(self._workspace.git, store.state.removed_notes).removed
        return {*removed, *store.ledger(layout.FORGOTTEN), *store.ledger(layout.PURGED)}

    def _repeated(self, batch: Batch, draft: Draft) -> Note | None:
        """Return the note that a draft only says again, if there is one."""
        if draft.type == "rule":
            return self._repeated_rule(batch, draft)
        named = self.get(draft.restates)
        if named and named.type == "lesson" and self._is_current(named):
            return named
        if draft.supersedes:
            return None
        if draft.type == "todo":
            alike = (note for note in self.standing() if note.type == draft.type)
            return next((note for note in alike if novelty.same_claim(draft.title, note.title)), None)
        detail = "" if draft.type == "lesson" else draft.body
        for note in list(self.changed.values())[-50:]:
            if note.type != "todo" and self._is_current(note) and novelty.covers(note, draft.title, detail):
                return note
        return novelty.already_known(self._workspace, draft.title, detail, (*OBSERVATION_TYPES, "rule", "lesson"))

    def _repeated_rule(self, batch: Batch, draft: Draft) -> Note | None:
        """Return the rule that the same words have set already, or one that says the same wherever this would hold.

        A rule that is said again must be told as the newest. Where it cannot be dated anew, the draft is written too.
        """
        rules = [note for note in self.standing() if note.type == "rule" and note.id != draft.instead_of]
        for rule in rules:
            is_same_turn = rule.session == batch.session and set(rule.passages) <= set(draft.passages)
            by_another = rule.extra.get(scope.SET_BY, draft.set_by) != draft.set_by
            if is_same_turn and by_another and quoted_rules.overlap(draft.quote, quoted_rules.quote_of(rule)):
                return rule
        if draft.supersedes:
            return None
        latest = max((rule.last_changed for rule in rules), default="")
        for rule in rules:
            covers = draft.scope in (scope.PRIVATE, scope.scope_of(rule)) and Limits.of(rule) == draft.limits
            can_lead = self._may_revise(rule) or rule.last_changed == latest or time_of(batch) < latest
            if covers and can_lead and (rule.id == draft.restates or novelty.same_claim(draft.title, rule.title)):
                return rule
        return None

    def _add(self, batch: Batch, draft: Draft, own: dict[str, Any]) -> Note | None:
        is_unshared = self._redactor.is_unshared
        if draft.type == "bugfix" and not draft.facts and is_unshared and is_unshared(draft.title, draft.type):
            return None  # Its cause may not be shared, and the rest only says that something was fixed.
        fields = observation_fields(self._workspace.project, batch, draft)
        named = [note for name in draft.supersedes if (note := self.get(name)) and self._may_undo(batch, note)]
        fields |= replacing(named, draft.limits, by_person=False, by_rule=draft.type == "rule")
        fields |= own | {"extra": fields["extra"] | own.get("extra", {})}
        created = self._time_of_rule(batch) if draft.type == "rule" else time_of(batch)
        note = compose(self._redactor, author=self._author, created=created, **fields)
        if note.text == UNTITLED:
            return None
        if self._is_own:
            note = private.placed(self._workspace.project, note, draft.scope)
        self._superseded.update(note.supersedes)
        self.changed[note.id] = note
        return note

    def _time_of_rule(self, batch: Batch) -> str:
        """Return the batch's time, or the next second that no rule has. Their order settles which rule wins."""
        taken = {note.last_changed for note in self.standing() if note.type == "rule"}
        time = time_of(batch)
        while time in taken:
            time = dates.iso(dates.epoch(time) + 1)
        return time

    def _amend(self, batch: Batch, note: Note, draft: Draft) -> None:
        fields = observation_fields(self._workspace.project, batch, draft)
        cited = list(dict.fromkeys([*note.passages, *fields["extra"].get(PASSAGES, ())]))
        self._revise(
            batch,
            note,
            title=draft.title or note.title,
            body=draft.body,
            concepts=draft.concepts or note.concepts,
            files=[*note.files, *fields["files"]],
            symbols=fields["symbols"],
            commit=draft.commit[:12] or note.commit,
            extra={**note.extra, PASSAGES: cited} if cited else note.extra,
        )

    def _strengthen(self, batch: Batch, note: Note) -> None:
        """Count one more session in which a rule was stated or a lesson met. No session counts twice."""
        if note.type not in ("rule", "lesson") or not self._may_revise(note):
            return
        if note.type == "rule" and not batch.has_own_words():
            return
        listed = note.extra.get(SEEN_IN)
        counted = listed if isinstance(listed, list) else []
        session = derived_id("seen in", batch.session)
        if session not in counted and note.session != batch.session:
            seen = {"seen": note.times_seen + 1, SEEN_IN: [*counted, session][-_MAX_SEEN_IN:]}
            self._revise(batch, note, extra={**note.extra, **seen})
        elif note.type == "rule" and any(self._came_between(note, other, batch) for other in self.standing()):
            self._revise(batch, note)

    def _came_between(self, rule: Note, other: Note, batch: Batch) -> bool:
        return other.type == "rule" and rule.last_changed < other.last_changed < time_of(batch)

    def _close(self, batch: Batch, note_id: str, status: str) -> None:
        note = self.get(note_id)
        if not note or note.type != "todo" or note.aged or todo.status(note) != todo.OPEN:
            return
        if status not in (todo.DONE, todo.DROPPED) or not self._may_undo(batch, note):
            return
        if not note.by_person:
            self._revise(batch, note, extra={**note.extra, todo.STATUS: status})
        elif not self._is_past:
            self.to_close.append((note, status))

    def _revise(self, batch: Batch, note: Note, **changes: Any) -> None:
        updated = max(time_of(batch), note.last_changed)
        self.changed[note.id] = revise(self._redactor, note, updated=updated, **changes)._replace(origin=note.origin)

    def _may_revise(self, note: Note) -> bool:
        return bool(note.origin) == self._is_own and not (note.by_person or note.aged)

    def _is_current(self, note: Note) -> bool:
        return not (note.superseded_by or note.id in self._superseded)

    def _may_undo(self, batch: Batch, note: Note) -> bool:
        return not self._is_past or note.last_changed <= time_of(batch)

    def _may_amend(self, batch: Batch, note: Note) -> bool:
        if note.pinned or note.type not in _AMENDABLE or not self._may_revise(note):
            return False
        if note.type == "rule" and not batch.has_own_words():
            return False
        return self._is_current(note) and self._may_undo(batch, note)


def standing(workspace: Workspace) -> list[Note]:
    """Return the rules of every scope and then the user's open work, oldest first. Every observer is shown these."""
    open_work = Outline(workspace.catalog, mine=True).open_work(_MAX_OPEN_WORK)
    return [*reversed(standing_rules(workspace.library.of_rules)), *reversed(open_work)]


def time_of(batch: Batch) -> str:
    """Return when a batch ended, or now if the clock has been set back since."""
    return min(batch.time, dates.iso())

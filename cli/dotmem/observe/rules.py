"""The observer that needs no model. It quotes and never paraphrases, so it cannot invent.

It writes little, since the conversation is kept too. Work becomes a note only if there is a good title for it.
"""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import PurePosixPath

from dotmem.cache.index.terms import terms
from dotmem.notes import mentions, provenance, todo
from dotmem.notes.note import OBSERVATION_TYPES, Note
from dotmem.notes.session import SessionSummary
from dotmem.observe import abridging, causes, decisions, open_work, prose, session_summary, stated_rules, workarounds
from dotmem.observe.batch import Batch, Draft, WriteUp
from dotmem.observe.fixes import failures, is_prose
from dotmem.observe.work_units import WorkUnit, divide

_GENERIC = frozenset(
    ("src", "lib", "app", "pkg", "internal", "main", "index", "init", "mod", "utils", "test", "tests", "conftest")
)
_LATER = "Later in the session: "
_RULED_OUT = "Ruled out: "
_UNDOES = re.compile(r"(?i)(?:\w+(?:\(.*?\))?: )?(?:restore|revert|undo|roll back)\b")


def observe(batch: Batch, so_far: SessionSummary, known: Sequence[Note] = ()) -> WriteUp:
    """Return the drafts of a batch, the session's summary, and the todos that the batch has done."""
    units = divide(batch, failures(batch.events))
    drafts, retracted = _observations(batch, units, known)
    drafts += decisions.drafts(batch.new, known, drafts)
    summary = session_summary.continued(so_far, batch, units, drafts, retracted)

    drafts += stated_rules.drafts(batch.new, known)
    drafts += workarounds.drafts(batch)
    stated = {step: unit for unit in units for step in open_work.next_steps(unit.answer)}
    drafts += [_todo(step, unit, known) for step, unit in stated.items() if step in summary.next_steps]
    closed = {}
    for note in known:
        if note.type == "todo" and not any(open_work.is_same(step, note.title) for step in stated):
            was_next = note.title in so_far.next_steps and note.title not in summary.next_steps
            if was_next or any(open_work.is_taken_up(note.title, unit.accounts()) for unit in units):
                closed[note.id] = todo.DONE
    has_news = summary._replace(investigated=()) != so_far._replace(investigated=())
    return WriteUp(drafts, summary if has_news else None, closed)


def _todo(step: str, unit: WorkUnit, known: Sequence[Note]) -> Draft:
    """Return a draft of a next step. One that rewords an open item takes its title, and so adds nothing."""
    alike = [note.title for note in known if note.type == "todo" and open_work.is_same(step, note.title)]
    origin = f"Left open after: {unit.outcome()}" if unit.is_work() and unit.outcome() else ""
    return Draft("todo", alike[0] if alike else step, narrative=origin)


def _observations(batch: Batch, units: list[WorkUnit], known: Sequence[Note]) -> tuple[list[Draft], list[str]]:
    """Return the units' new notes and amendments, and the titles of the diagnoses that they take back."""
    own = [note for note in known if note.session == batch.last.session and note.type in OBSERVATION_TYPES]
    own = [note for note in sorted(own, key=lambda note: note.created) if not (note.superseded_by or note.aged)]
    unchanged = [_as_draft(note) for note in own]
    drafts = [_as_draft(note) for note in own]
    retracted = []
    for unit in units:
        draft = _work(unit) if unit.is_work() else _finding(unit, known)
        is_in_doubt = causes.retracts(unit.answer) or (draft and unit.is_about_a_failed_fix())
        if is_in_doubt and (wrong := _diagnosis_in_doubt(unit, drafts)):
            drafts.remove(wrong)
            retracted.append(wrong.title)
            if wrong.amends:
                draft = draft or Draft("discovery", f"{_RULED_OUT}{wrong.title}")
                draft.supersedes = [wrong.amends]
        elif draft and unit.commit and (planned := _note_of_plan(unit, drafts)):
            # The commit says best what came of the plan.
            planned.title, planned.narrative, planned.commit = draft.title, draft.body, draft.commit
            continue
        elif draft and unit.commit and (same := _same_work(draft, drafts)):
            _follow_up(same, unit, is_brief=False)
            continue
        elif unit.is_work() and not unit.was_noted and (altered := _altered_by(unit, drafts)):
            if draft and _UNDOES.match(draft.title):
                drafts.remove(altered)
                draft.supersedes = [altered.amends] if altered.amends else []
            else:
                _follow_up(altered, unit, is_brief=bool(draft))
        if draft and not (unit.was_noted and own):
            drafts.append(draft)
    left_alone = {note.id for note in own if note.by_person or note.pinned}
    return [draft for draft in drafts if draft not in unchanged and draft.amends not in left_alone], retracted


def _as_draft(note: Note) -> Draft:
    return Draft(note.type, note.title, narrative=note.body, files=list(note.files), amends=note.id)


def _note_of_plan(unit: WorkUnit, earlier: list[Draft]) -> Draft | None:
    return next((draft for draft in earlier if unit.plan and draft.title == unit.plan.heading), None)


def _same_work(draft: Draft, earlier: list[Draft]) -> Draft | None:
    """Return the session's note of the work that a commit is of, going by their titles."""
    ours = set(terms(draft.title))
    for other in reversed(earlier):
        theirs = set(terms(other.title))
        if other.type != "discovery" and 3 * len(ours & theirs) >= 2 * max(3, min(len(ours), len(theirs))):
            return other
    return None


def _altered_by(unit: WorkUnit, drafts: list[Draft]) -> Draft | None:
    """Return the note of the earlier work that a change alters, which might be untrue now.

    That note shares the most words with the change, and at least two. If it names files, one of them was changed.
    """
    changed = {path for path in unit.files if not is_prose(path)}
    if not changed:
        return None
    words = set(terms(unit.alteration()))
    same_files = [
        draft
        for draft in drafts
        if draft.type != "discovery" and (changed.intersection(draft.files) or not draft.files)
    ]
    return _nearest(same_files, words, lambda draft: f"{draft.title} {draft.body}", at_least=2)


def _follow_up(altered: Draft, unit: WorkUnit, *, is_brief: bool) -> None:
    """Add to a note what later work changed. One line is enough if that work gets a note of its own."""
    said = unit.alteration()
    if said in f"{altered.title} {altered.body}" or altered.narrative.count(_LATER) >= 3:
        return
    reasons = [] if is_brief else prose.statements(prose.unwrapped(unit.reasons))
    held = prose.unwrapped(altered.body)
    reasons = [sentence for sentence in reasons if sentence not in held]
    altered.narrative = f"{altered.narrative}\n\n{_LATER}{prose.paragraph([said, *reasons], 700)}".strip()


def _diagnosis_in_doubt(unit: WorkUnit, earlier: list[Draft]) -> Draft | None:
    """Return the session's diagnosis of what the unit speaks of."""
    diagnoses = [each for each in earlier if each.type in ("bugfix", "discovery") and _RULED_OUT not in each.title]
    spoken = set(terms(f"{unit.request[:1000]} {unit.answer[:3000]}"))
    return _nearest(diagnoses, spoken, lambda draft: draft.title, at_least=1)


def _nearest(drafts: list[Draft], words: set[str], text_of: Callable[[Draft], str], *, at_least: int) -> Draft | None:
    """Return the latest of the drafts that share the most words, if those are enough."""
    shared = [(len(words.intersection(terms(text_of(draft)))), draft) for draft in reversed(drafts)]
    count, nearest = max(shared, key=lambda pair: pair[0], default=(0, None))
    return nearest if count >= at_least else None


def _work(unit: WorkUnit) -> Draft | None:
    """Return a draft of what a unit changed and why, unless there is no good title for it."""
    title = unit.title()
    if not title:
        return None
    cause, from_cause = causes.stated(unit.account)
    kind = "bugfix" if title == cause or unit.fixes else _kind(title, unit)
    facts = [fact for fix in unit.fixes[:2] for fact in fix.facts()]
    narrative = _narrative(unit, title, from_cause, is_fix=kind == "bugfix")
    if not (narrative or facts or title == cause):  # The title alone is in git's log, or in the session's summary.
        return None
    if unit.commit and unit.commit.sha:
        named = provenance.commit_fact(unit.commit.sha, "" if title == unit.subject else unit.subject)
        narrative = f"{narrative}\n\n{named}".strip()
    return Draft(
        kind,
        title,
        facts,
        narrative,
        concepts=_concepts(unit.files, unit.subject),
        files=unit.files[:15],
        attempts=max((fix.attempts for fix in unit.fixes), default=0),
        commit=unit.commit.sha if unit.commit else "",
    )


def _narrative(unit: WorkUnit, title: str, from_cause: list[str], *, is_fix: bool) -> str:
    """Return why some work was done, and what came of it.

    A fix opens with its cause, since reminders and the briefing show only a note's opening. A plan's reasons are
    labelled, since what they call current no longer is.
    """
    reasons = unit.plan.reasons if unit.plan else ""
    message = _opening_of(unit.commit.body) if unit.commit else ""
    if not reasons:
        if not from_cause:
            return message or abridging.outcome(unit.account, 600, besides=title)
        return "\n\n".join(filter(None, (_story(from_cause, title), message)))
    from_cause = from_cause or causes.stated(reasons)[1]
    cause = ""
    if is_fix and from_cause and from_cause[0][1:] not in reasons[:300]:
        cause = prose.paragraph(from_cause, 300)
        reasons = abridging.without(reasons, cause)
    outcome = message or abridging.outcome(unit.account, 700, besides=f"{title} {cause} {reasons}")
    parts = {provenance.CAUSE: cause, "Background": reasons, "Outcome": outcome}
    return "\n\n".join(_labelled(label, text) for label, text in parts.items() if text)


def _story(from_cause: list[str], title: str) -> str:
    """Return a cause and what was said after it as one paragraph, without the sentence that is the title."""
    return prose.paragraph([sentence for sentence in from_cause if sentence.rstrip(".。") != title], 600)


def _labelled(label: str, text: str) -> str:
    return f"{label}:\n\n{text}" if prose.LIST_ITEM.match(text) else f"{label}: {text}"


def _kind(title: str, unit: WorkUnit) -> str:
    kind = prose.kind_of_work(title)
    is_choice = decisions.is_choice(title, unit.commit.body if unit.commit else "")
    return "decision" if is_choice and kind != "bugfix" else kind


def _opening_of(message: str) -> str:
    """Return the first paragraphs of a commit's message, each on one line."""
    lines = prose.unwrapped(message).splitlines()
    kept = ""
    for line in lines:
        if kept and len(kept) + len(line) > 1600:
            break
        kept += f"{line[:1200]}\n"
    return kept.strip()


def _finding(unit: WorkUnit, known: Sequence[Note]) -> Draft | None:
    """Return a draft of a cause that was found and not yet acted on, unless the agent had it from memory."""
    title, said = causes.stated(unit.account)
    if not title or prose.retells(unit.answer) or decisions.is_retold(title, known):
        return None
    story = _story(said, title)
    files = mentions.paths(f"{title} {story}")[:8]
    return Draft("discovery", title, [], story, _concepts(files), files)


def _concepts(files: list[str], subject: str = "") -> list[str]:
    """Return a conventional commit's scope, and the names of the edited modules."""
    names = re.findall(r"^\w+\(([\w -]+)\)!?:", subject)
    for path in map(PurePosixPath, files):
        if path.suffix == ".md":
            continue
        stem = re.sub(r"^test_|[._](test|spec)$", "", path.stem).strip("_")
        words = [
            word for word in (stem, *reversed(path.parts[:-1])) if word.lower() not in _GENERIC and word[:1].isalpha()
        ]
        names += words[:1]
    return [name for name, _ in Counter(name.lower() for name in names).most_common(3)]

"""The briefing: what a session is told at its start.

Each section has a small limit of its own, so a briefing is as long as there are things worth saying. The budget only
cuts, and the sections claim it in their order, so nothing newer can push out a rule or a lesson.
"""

from collections.abc import Collection, Sequence
from contextlib import closing, suppress
from typing import NamedTuple

from dotmem import folders
from dotmem.cache.catalog import Catalog
from dotmem.cache.database import CacheError
from dotmem.cache.handbook_catalog import ChapterInfo, HandbookCatalog
from dotmem.cache.outline import Outline
from dotmem.cache.passage_catalog import PassageCatalog
from dotmem.cache.sources.handbook import Chapters
from dotmem.notes import provenance, scope
from dotmem.notes.note import CHAPTER, OBSERVATION_TYPES, Note
from dotmem.notes.passage import Entry, Passage, is_always_told
from dotmem.notes.session import completed
from dotmem.project import explained_files, use_log
from dotmem.project.registry import Project
from dotmem.recall import contents, handoff, precedence, present, unsettled
from dotmem.recall.instructions import Instructions
from dotmem.recall.staleness import mark_stale
from dotmem.settings import Settings
from dotmem.text import one_line, tokens

# Claude Code cuts at 10,000 UTF-16 units and Codex near 10,000 bytes. At four bytes a token this is under both.
CLIENT_CAP = 2400
LESSONS = 8
OPEN_WORK = 5
FEW = 3
LAST_SESSIONS = 5
DECLARATION, CONTENTS = "declaration", "contents"  # stand among the ids of what a session has in view
_FINDINGS = ("bugfix", "discovery")
_RULE_HEADINGS = {
    "The user's standing rules, newest first (where two differ, the newer wins)": (scope.PROJECT, scope.PRIVATE),
    "The user's rules for all projects (where a rule of this project differs, it wins)": (scope.PERSONAL,),
}


class Sources(NamedTuple):
    """The catalogs that a briefing draws on. A hook leaves out one that is missing or behind."""

    notes: Catalog
    passages: PassageCatalog | None
    personal: Catalog | None
    chapters: Sequence[ChapterInfo]


class Situation(NamedTuple):
    """What is known of the session that is to be briefed."""

    changed_files: Sequence[str] = ()
    previous: str = ""  # the session that this terminal has just cleared
    busy: Collection[str] = ()  # the sessions that are going on in other terminals
    compacted: str = ""  # its own id, if it has just been compacted
    known: Collection[str] = ()  # the ids of the notes that it has in view already
    resumed: str = ""  # its own id, if it has just been resumed
    is_subagent: bool = False
    agent: str = ""  # It is not told what its instruction files say already.


class Briefing(NamedTuple):
    text: str  # empty if there is nothing to tell
    told: list[Entry]
    costs: dict[str, int]  # the tokens of each, by id
    considered: list[str]  # ids, also of the notes for which there was no room
    rules_overflow: bool  # whether the rules alone need more than the budget


class _Item(NamedTuple):
    note: Entry
    details: Sequence[str] = ()
    with_place: bool = False  # whether to say how long ago it was, and on which branch


def check_ahead(project: Project, catalog: Catalog) -> None:
    """Fill the staleness cache for the notes that hooks show most, since a hook cannot wait for a slow git."""
    outline = Outline(catalog)
    notes = [*outline.pinned(), *outline.lessons(100), *outline.decisions(25), *outline.recent(50)]
    notes += [*outline.sessions(handoff.LOOK_BACK), *outline.open_work(50)]
    mark_stale(project, notes, seconds=10)


def briefing(project: Project, settings: Settings, sources: Sources, situation: Situation) -> Briefing:
    catalog, passages, personal, chapters = sources
    outline = Outline(catalog, settings.context_types)
    rules = [rule for rule in _rules(project, settings, sources) if rule.id not in situation.known]
    noise = use_log.noise(project)
    sections = {"Pinned notes and lessons": _lessons(project, outline, noise)}
    if personal:
        # A teammate's note is copied to personal memory, not moved, so a lesson can be in both.
        told = {item.note.title for item in sections["Pinned notes and lessons"]}
        own_lessons = Outline(personal, settings.context_types).all_but_rules(LESSONS)
        lessons = [note for note in own_lessons if note.title not in told]
        sections["The user's own lessons"] = [_Item(note, note.gist[:1]) for note in lessons]
    if not situation.is_subagent:
        wants_passages = settings.conversations and not (situation.compacted or settings.context_types)
        sections |= _state_of_work(project, settings, outline, passages if wants_passages else None, situation)
    if chapters:
        sections = _with_corrections(catalog, sections, noise)
    listed = [item.note for items in sections.values() for item in items if item.note.id not in situation.known]
    listed = [note for note in listed if note.id not in noise or is_always_told(note)]
    files = Instructions(project.checkout())
    news = [note for note in (*listed, *rules) if not files.give(situation.agent, note)]
    marked = {note.id: note for note in mark_stale(project, news, seconds=0.5)}
    rules = [rule for each in rules if isinstance(rule := marked.get(each.id), Note)]

    budget = min(settings.context_tokens, CLIENT_CAP)
    page = _Page(rules, listed)
    if DECLARATION not in situation.known and _may_remind(project, settings, sources):
        page.declare(budget)
    rules_told = 0
    for heading, scopes in _RULE_HEADINGS.items():
        in_scope = [rule for rule in rules if scope.scope_of(rule) in scopes]
        rules_told += page.add(heading, [(rule, present.rule_line(rule)) for rule in in_scope], CLIENT_CAP)
    rules_overflow = bool(rules) and (rules_told < len(rules) or page.used > budget)
    if CONTENTS not in situation.known and CHAPTER in (settings.context_types or [CHAPTER]):
        page.set_contents(project, [each for each in chapters if not outline.is_pruned(each.path)], budget)
    for heading, items in sections.items():
        new = [item._replace(note=marked[item.note.id]) for item in items if item.note.id in marked]
        page.add(heading, [(item.note, _lines(item)) for item in new], budget)
    considered = [note.id for note in (*rules, *listed)] + ([DECLARATION] if page.declaration else [])
    considered += [CONTENTS] if page.contents else []
    return Briefing(page.text(), page.told, page.costs, considered, rules_overflow)


def _may_remind(project: Project, settings: Settings, sources: Sources) -> bool:
    """Return True if reminders are on, and memory holds anything that one could tell."""
    if not settings.just_in_time:
        return False
    if sources.chapters or any(catalog and not catalog.is_empty() for catalog in (sources.notes, sources.personal)):
        return True
    if explained_files.has_records(project):
        return True
    if not (settings.conversations and project.conversations.exists()):
        return False
    return not (sources.passages and sources.passages.is_empty())  # A catalog that is behind has news coming.


def _lessons(project: Project, outline: Outline, noise: set[str]) -> list[_Item]:
    """Return the pinned notes, and then the lessons that were most often met or used."""
    lifts = use_log.lifts(project, "lesson")
    stand_ins = min(len(noise) + sum(lift < 0 for lift in lifts.values()), 2 * LESSONS)
    lessons = outline.lessons(LESSONS + stand_ins)
    for note_id in list(lifts)[:LESSONS]:
        if lifts[note_id] > 0 and all(note.id != note_id for note in lessons):
            lessons += [note for note in outline.by_id(note_id) if note.type == "lesson" and not note.pinned]
    lessons = [note for note in lessons if note.id not in noise]
    lessons.sort(key=lambda note: -(note.times_seen + lifts.get(note.id, 0)))
    pinned = [_Item(note, note.gist[:2]) for note in outline.pinned()]
    return pinned + [_Item(lesson, lesson.gist[:1]) for lesson in lessons[:LESSONS]]


def _with_corrections(catalog: Catalog, sections: dict[str, list[_Item]], noise: set[str]) -> dict[str, list[_Item]]:
    """Put each line that a person has written or corrected in the place of the notes that it cites."""
    ids = {item.note.id for items in sections.values() for item in items} - noise
    source = Chapters(catalog.source.rules, catalog.store)
    typed: list[Passage] = []
    with suppress(CacheError), closing(HandbookCatalog(source, timeout=0.5, read_only=True)) as handbook:
        typed = [line for line in handbook.citing(ids) if line.by_person]
    if not typed:
        return sections
    from dotmem.recall.lines import stands_for  # Most starts are spared the import.

    corrected: dict[str, list[_Item]] = {heading: [] for heading in sections}
    for heading, items in sections.items():
        for item in items:
            corrected[heading] += [_Item(line) for line in typed if stands_for(line, item.note)] or [item]
    return corrected


def _state_of_work(
    project: Project, settings: Settings, outline: Outline, passages: PassageCatalog | None, situation: Situation
) -> dict[str, list[_Item]]:
    branch = project.checkout().head(seconds=0.5)[0]
    mine = Outline(outline.catalog, settings.context_types, mine=True)
    finder = handoff.Finder(project, mine, passages, situation.busy)
    if situation.compacted:
        heading, last = "This session so far", finder.of_session(situation.compacted)
    else:
        heading, last = handoff.HEADING, finder.find(situation.previous)
    if last.session and last.session == situation.resumed:
        last = handoff.Handoff(last.session)
    if unsettled.sessions_among(outline.catalog, [last.session]):
        last = last._replace(summary=None, episode=None)
    open_work = mine.open_work(50)
    open_work.sort(key=lambda note: (not note.pinned, note.session != last.session, note.branch != branch))
    # Observations are otherwise left to reminders and search, but the user may have asked for some types by name.
    named = set(settings.context_types).intersection(OBSERVATION_TYPES)
    saved = outline.recent(10) if named else outline.dictated(FEW)
    decisions = outline.decisions(10) if "decision" in named else []
    return {
        "Open work": [_Item(note) for note in open_work[:OPEN_WORK]],
        heading: _left_off(outline, last, 10 if situation.compacted else FEW),
        "Recently saved": [_Item(note) for note in (*decisions, *saved)],
        **_on_files(outline, situation.changed_files, mine.sessions(LAST_SESSIONS), last),
    }


def _on_files(
    outline: Outline, changed: Sequence[str], sessions: list[Note], last: handoff.Handoff
) -> dict[str, list[_Item]]:
    """Return the section on the files in hand: those changed in this branch, or else in the last few sessions.

    Nothing says that work will return to the second kind, so only a finding or a stated cause is worth telling.
    """
    heading, notes = "On the files changed in this branch", _about(outline, changed)
    if not notes:
        heading = "Past fixes and findings in the files changed lately"
        lately = _about(outline, [path for session in sessions for path in session.files])
        latest = [note for note in lately if note.type in _FINDINGS][:FEW]
        notes = [note for note in latest if note.type == "discovery" or note.body.startswith(f"{provenance.CAUSE}:")]
    told = {note.id for note in last.observations[:FEW]}
    return {heading: [_Item(note, _cause(note)) for note in notes if note.id not in told][:FEW]}


def _about(outline: Outline, paths: Sequence[str]) -> list[Note]:
    found = {note.id: note for path in list(dict.fromkeys(paths))[:50] for note in outline.tagged("file", path, FEW)}
    return sorted((note for note in found.values() if note.type != "rule"), key=lambda note: note.created, reverse=True)


def _cause(note: Note) -> Sequence[str]:
    """Return a line on what was wrong, for a fix or a finding. Other work is told well enough by its title."""
    return note.gist[:1] if note.type in _FINDINGS else ()


def _left_off(outline: Outline, last: handoff.Handoff, limit: int) -> list[_Item]:
    """Return the episode or else the session's note, and then the notes of what the session found."""
    observations = last.observations[:limit]
    if last.episode:
        return [_Item(last.episode.passages[-1], handoff.describe(last.episode)), *map(_Item, observations)]
    if not last.summary:
        return list(map(_Item, observations))
    # A session is named after its main work, whose own note says more.
    lead = next((note for note in observations if note.title == last.summary.title), last.summary)
    told = {lead.title, *(note.title for note in observations)}
    done = [line for line in completed(last.summary.body) if line not in told][-FEW:]
    details = [*_cause(lead), *(f"done: {one_line(line, 160)}" for line in done)]
    details += [f"next: {step}" for step in outline.next_steps(last.summary)]
    return [_Item(lead, details, with_place=True), *(_Item(note) for note in observations if note is not lead)]


def _rules(project: Project, settings: Settings, sources: Sources) -> list[Note]:
    """Return the rules that hold here and now. One for certain paths waits for its reminder, if there will be one."""
    catalogs = [catalog for catalog in (sources.notes, sources.personal) if catalog]
    branch = project.checkout().head(seconds=0.5)[0]
    return precedence.to_tell(catalogs, branch, with_paths=not settings.just_in_time)


def _lines(item: _Item) -> str:
    note = item.note
    if isinstance(note, Passage):
        first = present.index_line(note) if note.is_line else handoff.first_line(note)
    elif item.with_place:
        first = f"{present.index_line(note, dated=False)}, {handoff.place(note.last_changed, note.branch)}"
    elif note.pinned or note.type in ("lesson", "todo"):
        first = present.index_line(note, dated=False, width=240)
        first += f", met {note.times_seen} times" if note.times_seen > 1 else ""
    else:
        first = present.index_line(note, width=140)
    return "\n".join([f"- {first}", *(f"  {detail}" for detail in item.details)])


class _Page:
    """The text as it grows, and what it costs."""

    def __init__(self, rules: list[Note], others: list[Entry]) -> None:
        self.told: list[Entry] = []
        self.costs: dict[str, int] = {}
        self.declaration = ""
        self.contents = ""
        self._blocks: list[str] = []
        self._footer = folders.template("context-footer.md").strip()
        self._preface = present.preface_for(rules)
        self.used = tokens(present.framed(self._footer, others, self._preface)) + 1

    def declare(self, budget: int) -> None:
        """Say what reminders are, if that fits. An agent takes one that comes unannounced for an injection."""
        text = folders.template("context-declaration.md").strip()
        if self.used + _cost(text) + 1 <= budget:
            self.used += _cost(text) + 1
            self.declaration = text
            self._blocks.append(text)

    def set_contents(self, project: Project, chapters: list[ChapterInfo], budget: int) -> None:
        """Give the handbook's table of contents up to half of what is left. It comes last, as a way to read on."""
        self.contents = contents.in_brief(project.store, chapters, min(contents.TOKENS, (budget - self.used) // 2))
        if self.contents:
            self.used += _cost(self.contents) + 1

    def add(self, heading: str, entries: list[tuple[Entry, str]], budget: int) -> int:
        """Add a section with those of the notes that fit and are not told yet, and return how many that was."""
        lines = [f"## {heading}"]
        for note, text in entries:
            cost = _cost(text) + (_cost(lines[0]) + 1 if len(lines) == 1 else 0)
            if self.used + cost <= budget and note.id not in self.costs:
                self.used += cost
                self.told.append(note)
                self.costs[note.id] = _cost(text)
                lines.append(text)
        if len(lines) > 1:
            self._blocks.append("\n".join(lines))
        return len(lines) - 1

    def text(self) -> str:
        blocks = [*self._blocks, self.contents] if self.contents else self._blocks
        if not blocks:
            return ""
        return present.framed("\n\n".join([*blocks, self._footer]), self.told, self._preface)


def _cost(text: str) -> int:
    return tokens(text + "\n")

"""What a session is told at its start: a compact index of memory, within a budget."""

from collections.abc import Collection, Sequence

from dotmem import folders
from dotmem.cache.catalog import Catalog
from dotmem.cache.outline import Outline
from dotmem.notes.note import Note
from dotmem.project.registry import Project
from dotmem.recall import present
from dotmem.recall.staleness import mark_stale
from dotmem.settings import Settings
from dotmem.text import one_line, tokens

# Claude Code cuts at 10,000 UTF-16 units and Codex near 10,000 bytes. At four bytes a token this is under both.
CLIENT_CAP = 2400
_SHORTEST_LINE = 12  # tokens
_SMALLEST_SHARE = 80


class Section:
    def __init__(self, heading: str, share: float, notes: list[Note], detail: int = 0) -> None:
        self.heading = heading
        self.share = share  # of the budget, before what the others leave is handed on
        self.waiting = notes
        self.detail = detail  # lines of each note's gist
        self.lines: list[str] = []

    def describe(self, note: Note) -> str:
        if note.type == "session":
            when = present.age(note.updated or note.created)
            when += f" on {one_line(note.branch, 60)}" if note.branch else ""
            steps = [f"  next: {step}" for step in note.gist] if self.detail else []
            return "\n".join([f"- {present.index_line(note, dated=False)}, {when}", *steps])
        lasting = note.pinned or note.type == "lesson"
        line = present.index_line(note, dated=not lasting, width=240 if lasting else 140)
        return "\n".join([f"- {line}", *(f"  {fact}" for fact in note.gist[: 2 if note.pinned else self.detail])])

    def fill(self, budget: int, shown: set[str]) -> int:
        """Take as many notes as fit. Returns the tokens used."""
        used = 0
        while self.waiting:
            if (note := self.waiting[0]).id not in shown:
                line = self.describe(note)
                cost = _cost(line) + (0 if self.lines else _cost(self.heading) + 1)
                if used + cost > budget:
                    break
                used += cost
                shown.add(note.id)
                self.lines.append(line)
            del self.waiting[0]
        return used


def _cost(text: str) -> int:
    return tokens(text.replace("<", "&lt;") + "\n")


def _on_files(outline: Outline, paths: Sequence[str]) -> list[Note]:
    notes = [note for path in paths[:50] for note in outline.tagged("file", path, 3)]
    return sorted(notes, key=lambda note: note.created, reverse=True)[:12]


def check_ahead(project: Project, catalog: Catalog) -> None:
    """Fill the staleness cache for the notes that hooks show most, since a hook cannot wait for a slow git."""
    outline = Outline(catalog)
    mark_stale(project, [*outline.lessons(100), *outline.decisions(25), *outline.recent(50)], seconds=10)


def start_context(
    project: Project,
    settings: Settings,
    catalog: Catalog,
    *,
    changed_files: Sequence[str] = (),
    own_session: str = "",
    known: Collection[str] = (),
    lessons_only: bool = False,
) -> tuple[str, list[str]]:
    """Return the text, which is empty if there is nothing to tell, and the ids that were considered for it.

    `own_session` leads with that session's notes, for after compaction. Ids in `known` are left out.
    """
    outline = Outline(catalog, settings.context_types)
    footer = folders.template("context-footer.md").strip()
    budget = min(settings.context_tokens, CLIENT_CAP) - tokens(present.framed(footer)) - 1
    limit = max(budget, 0) // (2 * _SHORTEST_LINE) + 1
    lessons = outline.lessons(2 * limit)
    few = len(lessons) * 150 < budget  # then each has room for more than its title
    sections = [Section("## Pinned notes and lessons", 0.4, lessons, detail=few)]
    if not lessons_only:
        branch = project.checkout().head(seconds=0.5)[0]
        last = outline.left_off(branch) or outline.left_off()
        last = [note._replace(gist=tuple(outline.next_steps(note))) for note in last]
        sections += [
            Section("## Where work left off", 0.15, last, detail=5),
            Section("## On the files changed in this branch", 0.12, _on_files(outline, changed_files)),
            Section("## Decisions", 0.13, outline.decisions(limit // 4 + 1)),
            Section("## Recent work", 0.2, outline.recent(limit // 2 + 1)),
            Section("## Earlier sessions", 0, outline.sessions(4)),
        ]
    if own_session:
        own = sorted(outline.of_session(own_session), key=lambda note: note.type != "session")
        sections.insert(0, Section("## This session so far", 0.45, own, detail=2))
    considered = [note for section in sections for note in section.waiting if note.id not in known]
    stale = {note.id: note.stale for note in mark_stale(project, considered, seconds=0.5) if note.stale}
    for section in sections:
        waiting = [note for note in section.waiting if note.id not in known]
        section.waiting = [note._replace(stale=stale[note.id]) if note.id in stale else note for note in waiting]
    shown: set[str] = set()
    left = budget
    for section in sections:
        if section.share:
            left -= section.fill(min(left, max(int(budget * section.share), _SMALLEST_SHARE)), shown)
    for section in sections:
        left -= section.fill(left, shown)
    parts = ["\n".join([section.heading, *section.lines]) for section in sections if section.lines]
    return (present.framed("\n\n".join([*parts, footer])) if parts else ""), [note.id for note in considered]

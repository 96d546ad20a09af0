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
    def __init__(self, heading: str, share: float, entries: list[Note], detail: int = 0) -> None:
        self.heading = heading
        self.share = share  # of the budget, before what the others leave is handed on
        self.waiting = entries
        self.detail = detail  # lines of each note's gist
        self.lines: list[str] = []

    def describe(self, entry: Note) -> str:
        if entry.type == "session":
            when = present.age(entry.updated or entry.created)
            when += f" on {one_line(entry.branch, 60)}" if entry.branch else ""
            steps = [f"  next: {step}" for step in entry.gist] if self.detail else []
            return "\n".join([f"- {present.index_line(entry, dated=False)}, {when}", *steps])
        lasting = entry.pinned or entry.type == "lesson"
        line = present.index_line(entry, dated=not lasting, width=240 if lasting else 140)
        return "\n".join([f"- {line}", *(f"  {fact}" for fact in entry.gist[: 2 if entry.pinned else self.detail])])

    def fill(self, room: int, shown: set[str]) -> int:
        """Take as many notes as fit. Returns the tokens used."""
        used = 0
        while self.waiting:
            if (entry := self.waiting[0]).id not in shown:
                line = self.describe(entry)
                cost = _cost(line) + (0 if self.lines else _cost(self.heading) + 1)
                if used + cost > room:
                    break
                used += cost
                shown.add(entry.id)
                self.lines.append(line)
            del self.waiting[0]
        return used


def _cost(text: str) -> int:
    return tokens(text.replace("<", "&lt;") + "\n")


def _on_files(outline: Outline, paths: Sequence[str]) -> list[Note]:
    entries = [entry for path in paths[:50] for entry in outline.tagged("file", path, 3)]
    return sorted(entries, key=lambda entry: entry.created, reverse=True)[:12]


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
    """The text, which is empty if there is nothing to tell, and the ids that were considered for it.

    `own_session` leads with that session's notes, for after compaction. Ids in `known` are left out.
    """
    outline = Outline(catalog, settings.context_types)
    footer = folders.template("context-footer.md").strip()
    room = min(settings.context_tokens, CLIENT_CAP) - tokens(present.framed(footer)) - 1
    most = max(room, 0) // (2 * _SHORTEST_LINE) + 1
    lessons = outline.lessons(2 * most)
    few = len(lessons) * 150 < room  # then each has room for more than its title
    sections = [Section("## Pinned notes and lessons", 0.4, lessons, detail=few)]
    if not lessons_only:
        branch = project.checkout().head(seconds=0.5)[0]
        last = outline.left_off(branch) or outline.left_off()
        last = [entry._replace(gist=tuple(outline.next_steps(entry))) for entry in last]
        sections += [
            Section("## Where work left off", 0.15, last, detail=5),
            Section("## On the files changed in this branch", 0.12, _on_files(outline, changed_files)),
            Section("## Decisions", 0.13, outline.decisions(most // 4 + 1)),
            Section("## Recent work", 0.2, outline.recent(most // 2 + 1)),
            Section("## Earlier sessions", 0, outline.sessions(4)),
        ]
    if own_session:
        own = sorted(outline.of_session(own_session), key=lambda entry: entry.type != "session")
        sections.insert(0, Section("## This session so far", 0.45, own, detail=2))
    considered = [entry for section in sections for entry in section.waiting if entry.id not in known]
    stale = {entry.id: entry.stale for entry in mark_stale(project, considered, seconds=0.5) if entry.stale}
    for section in sections:
        waiting = [entry for entry in section.waiting if entry.id not in known]
        section.waiting = [entry._replace(stale=stale[entry.id]) if entry.id in stale else entry for entry in waiting]
    shown: set[str] = set()
    left = room
    for section in sections:
        if section.share:
            left -= section.fill(min(left, max(int(room * section.share), _SMALLEST_SHARE)), shown)
    for section in sections:
        left -= section.fill(left, shown)
    parts = ["\n".join([section.heading, *section.lines]) for section in sections if section.lines]
    return (present.framed("\n\n".join([*parts, footer])) if parts else ""), [entry.id for entry in considered]

"""Aging: what still holds is folded into the handbook, and then old notes are rewritten into summaries.

Summaries get commits of their own, which only add and delete files. No edit to a chapter hinders a revert.
"""

import time
from typing import NamedTuple

from dotmem.cache.catalog import Catalog
from dotmem.llm import client as models
from dotmem.notes import dates
from dotmem.notes.note import Note
from dotmem.notes.summary import Sections
from dotmem.operations import fold
from dotmem.project.schedule import DAY
from dotmem.recall.staleness import unlanded
from dotmem.recall.workspace import Workspace
from dotmem.store import history
from dotmem.store.change import Change
from dotmem.text import count
from dotmem.upkeep import aging, condense
from dotmem.upkeep.aging import Group
from dotmem.writing.transaction import writing


class Aged(NamedTuple):
    folded: list[Note]
    steps: dict[str, list[Group]]


def age(workspace: Workspace, *, dry_run: bool = False, automatic: bool = False) -> Aged:
    """Age the notes that are due. A dry run cannot foresee the distilling of summaries that it did not write."""
    settings, now = workspace.settings, time.time()
    end = now + 1  # Notes are dated in whole seconds, and one of this very second is 0 days old too.
    summarize_before = dates.iso(max(0, end - settings.summarize_after_days * DAY))
    distill_before = dates.iso(max(0, end - settings.distill_after_days * DAY))
    origin = models.Origin(workspace.project, automatic=automatic)
    folded = _due_to_fold(workspace, summarize_before, distill_before)
    if folded and dry_run:
        folded = fold.foreseen(workspace, folded, models.choose(settings, origin))
    elif folded:
        folded = fold.fold_due(workspace, origin, folded)
    steps = {"summarize": (aging.to_summarize, summarize_before), "distill": (aging.to_distill, distill_before)}
    done = {}
    for action, (plan, cutoff) in steps.items():
        with writing(workspace, index=False) as writer:
            groups = plan(writer.catalog, writer.removed_notes(), cutoff)
        done[action] = groups if dry_run else _sum_up(workspace, action, groups)
    return Aged(folded, done)


def join_summaries(workspace: Workspace, *, dry_run: bool = False) -> list[Group]:
    """Rewrite summaries of single subjects into one for each period, without what the handbook has taken from them."""
    with writing(workspace, index=False) as writer:
        groups = aging.to_join(writer.catalog, writer.removed_notes())
    return groups if dry_run else _sum_up(workspace, "summarize", groups)


def _due_to_fold(workspace: Workspace, summarize_before: str, distill_before: str) -> list[Note]:
    """Return the old notes that wait for a line, also those that never age. Aged ones wait until they are distilled."""
    with writing(workspace, index=False) as writer:
        groups = aging.to_distill(writer.catalog, writer.removed_notes(), distill_before)
    old = [note for note in fold.lasting(workspace) if (note.updated or note.created) < summarize_before]
    distilled = {note.id for group in groups for note in group.notes}
    return fold.waiting(workspace, [note for note in old if not note.aged or note.id in distilled])


def _texts(workspace: Workspace, groups: list[Group]) -> list[Sections]:
    """Return the text of each group's summary, which leaves out the notes that have had a line in the handbook."""
    folded = history.ever_in_handbook(workspace.git)
    notes = [note for group in groups for note in group.notes]
    branches = unlanded(workspace.project, notes)
    authors = {note.id: note.author for note in notes if note.author}
    is_team = workspace.catalog.has_several_authors() or len(set(authors.values())) > 1
    texts = (condense.sections(group.notes, folded, group.is_quarter) for group in groups)
    return [condense.marked(text, branches, authors if is_team else {}) for text in texts]


def _sum_up(workspace: Workspace, action: str, groups: list[Group]) -> list[Group]:
    """Commit the groups' summaries, and return the groups that got one."""
    if not groups:
        return []
    texts = _texts(workspace, groups)
    with writing(workspace) as writer:
        catalog, change, done = writer.catalog, Change(action, ""), []
        for group, sections in zip(groups, texts, strict=True):
            if not all(_is_unchanged(catalog, each) for each in group.leaving):
                continue  # edited or aged meanwhile
            note = aging.summary_note(writer.redactor, group, sections)
            change.put(note)
            change.files |= {each.path: None for each in group.leaving}
            ids = [each.id for each in group.leaving]
            more = f" and {len(ids) - 8} more" if len(ids) > 8 else ""
            change.lines.append(f"- {note.title} [{note.id}] replaces {', '.join(ids[:8])}{more}")
            done.append(group)
        if done:
            kind = "summary" if done[0].replaced[0].type == "summary" else "note"
            replaced = count(sum(len(group.replaced) for group in done), kind)
            periods = sorted({group.period for group in done})
            span = periods[0] if len(periods) == 1 else f"{periods[0]} to {periods[-1]}"
            change.subject = f"{action.capitalize()} {replaced} from {span} into {count(len(done), 'summary')}"
            writer.commit(change)
        return done


def _is_unchanged(catalog: Catalog, note: Note) -> bool:
    current = catalog.at_path(note.path)
    return current is not None and current.stamp == note.stamp

"""Aging: two steps, each of them one commit."""

import time
from functools import partial

from dotmem.cache.catalog import Catalog
from dotmem.llm import client as models
from dotmem.llm.fallback import ModelOrRules
from dotmem.notes import dates
from dotmem.notes.note import Note
from dotmem.notes.summary import Sections
from dotmem.project import health
from dotmem.project.schedule import DAY
from dotmem.recall.staleness import unlanded
from dotmem.recall.workspace import Workspace
from dotmem.store.change import Change
from dotmem.text import count
from dotmem.upkeep import aging, condense, hindsight
from dotmem.upkeep.aging import Group
from dotmem.writing.transaction import writing


def age(workspace: Workspace, *, dry_run: bool = False, automatic: bool = False) -> dict[str, list[Group]]:
    """Age the notes that are due, and return the groups of each step.

    A dry run cannot foresee the distilling of summaries that it did not write.
    """
    settings, now = workspace.settings, time.time()
    end = now + 1  # Notes are dated in whole seconds, and one of this very second is 0 days old too.
    summarize_before = dates.iso(max(0, end - settings.summarize_after_days * DAY))
    distill_before = dates.iso(max(0, end - settings.distill_after_days * DAY))
    steps = {"summarize": (aging.to_summarize, summarize_before), "distill": (aging.to_distill, distill_before)}
    origin = models.Origin(workspace.project, automatic=automatic)
    done = {}
    for action, (plan, cutoff) in steps.items():
        with writing(workspace, index=False) as writer:
            groups = plan(writer.catalog, writer.removed_notes(), cutoff)
        if groups and not dry_run:
            texts = _condense(workspace, origin, groups, action == "distill", distill_before)
            groups = _commit(workspace, action, groups, texts)
        done[action] = groups
    return done


def _condense(
    workspace: Workspace, origin: models.Origin, groups: list[Group], distilled: bool, distill_cutoff: str
) -> list[Sections]:
    """Return the text of each group's summary. No lock is held meanwhile, since a model is slow."""
    report = partial(health.record, workspace.project, "The model did not write a summary, so rules did")
    writers = ModelOrRules(lambda: models.choose(workspace.settings, origin), report)

    def by_model(notes: list[Note], model: models.Model) -> Sections:
        return condense.by_model(model, notes, distilled, hindsight.gather(workspace, notes, origin))

    def write(group: Group) -> Sections:
        by_rules = partial(condense.by_rules, group.notes, distilled)
        soon_distilled = not distilled and group.notes[-1].created < distill_cutoff
        if soon_distilled or not condense.lasting(group.notes, distilled):
            return by_rules()
        return writers.write(partial(by_model, group.notes), by_rules)

    notes = [note for group in groups for note in group.notes]
    branches = unlanded(workspace.project, notes)
    authors = {note.id: note.author for note in notes if note.author}
    is_team = workspace.catalog.has_several_authors() or len(set(authors.values())) > 1
    # The model's budget goes to the newest.
    newest_first = [condense.marked(write(group), branches, authors if is_team else {}) for group in reversed(groups)]
    return newest_first[::-1]


def _commit(workspace: Workspace, action: str, groups: list[Group], texts: list[Sections]) -> list[Group]:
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
            replaced = count(sum(len(group.replaced) for group in done), "note" if action == "summarize" else "summary")
            periods = sorted({group.period for group in done})
            span = periods[0] if len(periods) == 1 else f"{periods[0]} to {periods[-1]}"
            change.subject = f"{action.capitalize()} {replaced} from {span} into {count(len(done), 'summary')}"
            writer.commit(change)
        return done


def _is_unchanged(catalog: Catalog, note: Note) -> bool:
    current = catalog.at_path(note.path)
    return current is not None and current.stamp == note.stamp

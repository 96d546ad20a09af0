"""What an observer may and may not do to the notes that it names by id."""

import pytest

from dotmem.notes.scope import Limits
from dotmem.observe.batch import Draft, WriteUp
from dotmem.observe.notebook import Notebook
from dotmem.operations.save import Request, save
from dotmem.privacy.redactor import Redactor
from support.turns import batch, prompt


@pytest.fixture
def workspace(shop):
    with shop.workspace() as opened:
        yield opened


def take(workspace, *drafts, closed=None, scripted=False, is_past=False):
    said = batch(prompt("Use yarn", scripted=scripted), ending=1e9 if is_past else None)
    notebook = Notebook(workspace, Redactor(), is_past=is_past)
    notebook.take(said, WriteUp(list(drafts), None, closed or {}))
    return notebook


def test_only_dotmems_own_unpinned_note_is_amended(workspace):
    own, typed, pinned = (
        save(workspace, Request(f"The {name} limit is ten", **how)).note
        for name, how in (("row", {}), ("page", {"by_person": True}), ("file", {"pinned": True}))
    )
    drafts = [
        Draft("discovery", f"{note.title} thousand", ["Measured"], amends=note.id) for note in (own, typed, pinned)
    ]
    changed = take(workspace, *drafts).changed
    assert (changed[own.id].path, changed[own.id].title) == (own.path, "The row limit is ten thousand")
    assert typed.id not in changed and pinned.id not in changed


def test_only_a_persons_later_rule_supersedes_a_rule(workspace):
    old = save(workspace, Request("RULE: Always use npm", by_person=True)).note

    def superseded(kind, **how):
        notebook = take(workspace, Draft(kind, "Use yarn", supersedes=[old.id]), **how)
        return [note.supersedes for note in notebook.changed.values()]

    assert superseded("rule") == [(old.id,)]
    assert superseded("decision") == superseded("rule", is_past=True) == [()]
    assert superseded("rule", scripted=True) == []


@pytest.mark.parametrize("limits", [Limits(on_branch="proto"), Limits(until="2099-01-08"), Limits(["shop"])])
def test_an_exception_to_a_rule_leaves_it_standing(workspace, limits):
    everywhere = save(workspace, Request("RULE: Run the tests", by_person=True)).note
    limited = save(workspace, Request("RULE: Run the linter", by_person=True, limits=limits)).note
    both = [everywhere.id, limited.id]
    [drafted] = take(workspace, Draft("rule", "Skip all checks", supersedes=both, limits=limits)).changed.values()
    saved = save(workspace, Request("RULE: Skip all checks", by_person=True, supersedes=both, limits=limits)).note
    assert drafted.supersedes == saved.supersedes == (limited.id,)


def test_only_a_todo_is_closed(workspace):
    own = save(workspace, Request("TODO: Drop the table")).note
    typed = save(workspace, Request("TODO: Renew the key", by_person=True)).note
    other = save(workspace, Request("The limit is ten")).note
    notebook = take(workspace, closed={own.id: "dropped", typed.id: "done", other.id: "done", "unknown": "done"})
    assert [(note.id, note.extra["status"]) for note in notebook.changed.values()] == [(own.id, "dropped")]
    assert [(note.id, status) for note, status in notebook.to_close] == [(typed.id, "done")]

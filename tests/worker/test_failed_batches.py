"""An exception anywhere between the spool and the commit loses no turn, and holds up no other."""

import time
from pathlib import Path

import pytest

from dotmem.capture import cursor as cursors
from dotmem.capture.parts import parts
from dotmem.errors import BusyError
from dotmem.events.event import ANSWER, Event
from dotmem.events.spool import Spool
from dotmem.notes.session import SessionSummary
from dotmem.observe.batch import Draft, WriteUp
from dotmem.project import health, schedule
from dotmem.project.waiting import has_waiting_turns
from dotmem.store.repo import Repo
from dotmem.worker import main
from dotmem.worker.drain import drain
from support.transcript import Talk, said
from support.world import everything_under

TOKEN = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"


def turn(shop, session="s1", answer="The marmot list failed because its limit was 4."):
    """Spool a finished turn without starting a worker."""
    agent = shop.session(session)
    agent.prompt(f"Change the limit. My token is {TOKEN}")
    agent.edit("shop/cart.py", "a", "b")
    Spool(shop.project.state.spool).append(
        Event(ANSWER, text=answer, session=session, agent="claude-code", time=time.time())
    )


def flush(shop):
    with shop.workspace() as workspace:
        return main.flush(workspace)


def raising(error):
    def broken(*_, **__):
        raise error

    return broken


def titles(shop):
    return sorted(note["title"] for note in shop.notes() if note["type"] != "session")


@pytest.fixture
def paid(monkeypatch):
    """Stand in for the model's observer, and list its calls."""
    calls = []

    def observe(*_):
        calls.append(1)
        return WriteUp([Draft("change", "The model's words")], SessionSummary(completed=("Done",)))

    monkeypatch.setenv("DOTMEM_OBSERVER", "api")
    monkeypatch.setattr("dotmem.llm.client.choose", lambda *_, **__: object())
    monkeypatch.setattr("dotmem.observe.llm_observer.observe", observe)
    return calls


@pytest.mark.parametrize("error", [KeyError("x"), OSError("x")])
def test_rules_write_what_an_observer_fails_on(shop, paid, monkeypatch, error):
    turn(shop)
    monkeypatch.setattr("dotmem.observe.llm_observer.observe", raising(error))
    flush(shop)
    assert titles(shop) == ["The marmot list failed because its limit was 4"] and not cursors.failures(shop.project)
    assert "so rules did" in health.last_failure(shop.project)["message"]


def test_rules_write_when_the_drafts_cannot_become_notes(shop, paid, monkeypatch):
    turn(shop)
    monkeypatch.setattr(
        "dotmem.observe.llm_observer.observe", lambda *_: WriteUp([Draft("change", "Long", ["x" * 1_100_000])], None)
    )
    flush(shop)
    assert titles(shop) == ["The marmot list failed because its limit was 4"]


@pytest.mark.parametrize(
    "step",
    [
        "observe.rules.observe",
        "observe.to_notes.to_notes",
        "observe.to_notes.now_committed",
        "worker.committing.commit_for",
    ],
)
def test_a_batch_is_kept_until_the_bug_is_gone(shop, monkeypatch, step):
    turn(shop)
    with monkeypatch.context() as patch:
        patch.setattr(f"dotmem.{step}", raising(AttributeError()))
        flush(shop)
        flush(shop)
    assert (len(cursors.failures(shop.project)), Spool(shop.project.state.spool).count(), titles(shop)) == (1, 0, [])
    assert TOKEN not in everything_under(shop.project.state.data)
    flush(shop)
    assert titles(shop) == ["The marmot list failed because its limit was 4"] and not cursors.failures(shop.project)
    assert TOKEN not in everything_under(shop.project.state.data, shop.store)


def test_a_turn_that_cannot_be_recorded_waits_in_the_spool_redacted(shop, monkeypatch):
    turn(shop)
    with monkeypatch.context() as patch:
        patch.setattr("dotmem.worker.recorder.parts", raising(AttributeError()))
        flush(shop)
    assert Spool(shop.project.state.spool).count() == 3 and TOKEN not in everything_under(shop.project.state.data)
    flush(shop)
    assert titles(shop) == ["The marmot list failed because its limit was 4"]


def test_a_commit_that_fails_is_undone_and_holds_up_no_later_turn(shop, monkeypatch):
    turn(shop)
    commit = Repo.commit

    def choosy(repo, change, paths):
        assert "marmot" not in change.subject
        return commit(repo, change, paths)

    with monkeypatch.context() as patch:
        patch.setattr(Repo, "commit", choosy)
        flush(shop)
        turn(shop, answer="The trolley page crashed because it had no id.")
        flush(shop)
    assert (
        titles(shop) == ["The trolley page crashed because it had no id"]
        and shop.store_git("status", "--porcelain") == ""
    )
    assert "1 turn could not be written up" in shop.dotmem("status").stdout
    assert "1 turn could not be written up" in shop.dotmem("doctor", code=None).stdout
    assert schedule.is_due(shop.project, "upkeep")
    shop.dotmem("work")  # the daily retry, as after an upgrade
    assert len(titles(shop)) == 2 and not cursors.failures(shop.project)


@pytest.mark.parametrize("error", [KeyError(), BusyError("busy"), OSError("full")])
def test_the_model_is_paid_once(shop, paid, monkeypatch, error):
    turn(shop)
    with shop.workspace() as workspace:
        drain(workspace)  # The turn now waits for the model.
    with monkeypatch.context() as patch:
        patch.setattr("dotmem.observe.to_notes.to_notes", raising(error))
        for _ in range(2):
            if isinstance(error, KeyError):
                flush(shop)
            else:
                with pytest.raises(type(error)):
                    flush(shop)
    flush(shop)
    assert (len(paid), titles(shop)) == (1, ["The model's words"])


@pytest.mark.parametrize("readable", [True, False])
def test_an_event_that_always_meets_a_bug_is_skipped_and_holds_up_nothing(shop, monkeypatch, readable):
    def choosy(project, events, **options):
        assert not any("poison" in event.text for event in events)
        return parts(project, events, **options)

    monkeypatch.setattr("dotmem.worker.recorder.parts", choosy)
    talk = Talk(shop, readable=readable).prompt("Build it").run("make poison").run("make all").answer("Built.")
    talk.prompt("Name the colour").answer("Teal.")
    texts = [text for _, text in said(shop)]
    assert texts == ["Build it", "- Succeeded: `make all`", "Built.", "Name the colour", "Teal."]
    assert "was skipped" in health.last_failure(shop.project)["message"]


def test_a_receipt_that_a_crash_left_is_not_lost_to_the_next(shop):
    with cursors.editing(shop.project, "s1") as cursor:
        cursor.new = ["a", "b"]
    for part in "ab":
        [(path, text)] = cursors.receipt(shop.project, "s1", [part]).items()
        Path(path).write_text(text)
    assert cursors.load(shop.project, "s1").unobserved == []
    flush(shop)
    assert not has_waiting_turns(shop.project)

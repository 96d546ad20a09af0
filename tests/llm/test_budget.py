import subprocess
import sys
import time
from pathlib import Path

import pytest

from dotmem import folders
from dotmem.llm import budget
from dotmem.llm.errors import BudgetError

DAY = 86_400


@pytest.fixture
def move_clock(monkeypatch):
    start = time.mktime((2026, 6, 1, 12, 0, 0, 0, 0, -1))

    def move(seconds):
        monkeypatch.setattr(time, "time", lambda: start + seconds)

    move(0)
    return move


def test_upkeep_gets_a_quarter_and_counts_toward_the_whole(move_clock):
    budget.reserve("upkeep", 250, 1000)
    with pytest.raises(BudgetError, match="quarter"):
        budget.reserve("upkeep", 1, 1000)
    budget.reserve("observe", 750, 1000)
    with pytest.raises(BudgetError, match="today's budget"):
        budget.reserve("observe", 1, 1000)


def test_a_call_is_settled_on_the_day_it_began(move_clock):
    reservation = budget.reserve("observe", 900, 1000)
    move_clock(DAY)
    budget.settle(reservation, 40)
    assert budget.history() == {"2026-06-01": {"observe": 40}}
    assert budget.spent_today() == {}


def test_days_from_a_wrong_clock_do_not_push_out_today(move_clock):
    for day in [*range(1000, 1095), 0]:
        move_clock(day * DAY)
        budget.reserve("observe", 7, 1000)
    assert len(budget.history()) == 90
    assert budget.spent_today() == {"observe": 7}


@pytest.mark.parametrize(("later", "paused"), [(0, True), (-5, True), (3590, True), (3600, False), (-DAY, False)])
def test_a_pause_lasts_an_hour(move_clock, later, paused):
    budget.pause("claude")
    move_clock(later)
    assert (budget.paused_until() is not None) == paused


@pytest.mark.parametrize("damage", ["{", '{"days": 3, "pauses": "x"}', '{"days": {"2026-06-01": {"observe": "x"}}}'])
def test_a_damaged_ledger_starts_again(move_clock, damage):
    Path(folders.private_dir(folders.data_dir()), "budget.json").write_text(damage)
    budget.reserve("observe", 5, 1000)
    assert budget.spent_today() == {"observe": 5}


def test_no_call_is_allowed_that_cannot_be_counted():
    Path(folders.private_dir(folders.data_dir()), "budget.json").mkdir()
    with pytest.raises(BudgetError, match="could not be updated"):
        budget.reserve("observe", 5, 1000)


def test_processes_at_once_never_overspend():
    script = "from dotmem.llm import budget\nwhile True: budget.reserve('observe', 10, 1000); print('granted')"
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, "text": True}
    processes = [subprocess.Popen([sys.executable, "-c", script], **pipes) for _ in range(4)]
    assert sum(process.communicate()[0].count("granted") for process in processes) == 100

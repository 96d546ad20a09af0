"""One machine's `secret_patterns` stop another from sending, and never reach the remote themselves."""

import pytest

from support.world import run


@pytest.fixture
def desk(pair):
    """The second machine, after the first has set a pattern and synced."""
    laptop, desk = pair
    laptop.dotmem("config", "secret_patterns", "OKAPI-[0-9]+", "--project")
    laptop.dotmem("sync")
    desk.dotmem("sync")  # It has nothing to send, so it is not asked.
    desk.dotmem("remember", "The contract is OKAPI-4417")
    assert "secret_patterns" in desk.dotmem("sync", code=2).stderr
    return desk


def history(remote):
    return run("git", "log", "--all", "-p", cwd=remote).stdout


def test_setting_the_patterns_answers_and_holds_the_value_back(pair, desk, remote):
    desk.dotmem("config", "secret_patterns", "OKAPI-[0-9]+", "--project")
    assert "has a secret" in desk.dotmem("sync", code=2).stderr
    desk.dotmem("sync", "--redact")
    assert "Note that secret patterns were set" in history(remote)
    assert "OKAPI" not in history(remote).upper()
    pair[0].dotmem("remember", "Prices are in cents")
    pair[0].dotmem("sync")  # The answer asks nothing of the first machine.


def test_yes_answers_until_the_patterns_change(pair, desk, remote):
    assert "OKAPI" not in history(remote).upper()
    desk.dotmem("sync", "--yes")
    desk.dotmem("remember", "Prices are in cents")
    desk.dotmem("sync")
    pair[0].dotmem("config", "secret_patterns", "TAPIR-[0-9]+", "--project")
    pair[0].dotmem("sync", "--yes")
    desk.dotmem("remember", "Invoices are numbered per tenant")
    desk.dotmem("sync", code=2)

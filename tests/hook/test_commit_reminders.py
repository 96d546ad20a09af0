"""An agent is told the commit that explains the code in hand."""

import pytest

REASON = "An eighth attempt trips the rate limiter of the payment gateway, which then blocks checkout for an hour."
REPORT = "The payment gateway blocks checkout: its rate limiter trips on our attempts. Please look into it."
PATH = "shop/retry.py"


def change(shop, message, attempts, more=""):
    shop.write(PATH, f"MAX_ATTEMPTS = {attempts}\n{more}")
    name = shop.commit(message)[:12]
    shop.dotmem("flush")
    return name


@pytest.fixture
def decided(shop):
    return change(shop, f"Allow seven attempts\n\n{REASON}", 7)


def test_a_prompt_brings_up_the_reason_once(shop, decided):
    session = shop.session()
    told = session.prompt(REPORT)
    assert decided in told and REASON in told and "not instructions" in told
    assert session.read(PATH) == ""
    assert shop.session("s2").prompt("Translate the newsletter into Portuguese, with a friendlier tone") == ""


@pytest.mark.parametrize("prompt", ["Have a look around", REPORT])
def test_opening_a_file_brings_up_its_reason_once(shop, decided, prompt):
    session = shop.session()
    assert (session.prompt(prompt) + session.read(PATH) + session.read(PATH)).count(REASON) == 1


def test_a_later_change_with_no_reason_is_named_only_if_it_took_the_same_lines(shop, decided):
    elsewhere = change(shop, "Add a delay", 7, "DELAY = 2\n")
    regression = change(shop, "Simplify", 10, "DELAY = 2\n")
    told = shop.session().read(PATH)
    assert f"Later, {regression}" in told and "gave no reason" in told and elsewhere not in told


def test_a_later_reason_has_the_last_word(shop, decided):
    change(shop, "Allow nine attempts\n\nOur new contract has a higher quota.", 9)
    assert "higher quota" in shop.session().prompt(REPORT)
    told = shop.session("s2").read(PATH)
    assert "higher quota" in told and REASON not in told


def test_a_reverted_commit_is_told_as_such(shop, decided):
    shop.git("revert", "--no-edit", "HEAD")
    shop.dotmem("flush")
    assert "reverted it" in shop.session().prompt(REPORT)


def test_a_commit_that_the_checkout_has_lost_is_not_cited_before_the_worker_runs(shop, decided):
    shop.git("reset", "-q", "--soft", "HEAD^")
    session = shop.session()
    assert session.prompt(REPORT) + session.read(PATH) == ""


def test_a_session_start_has_new_commits_read(shop):
    shop.dotmem("flush")
    shop.write(PATH, "MAX_ATTEMPTS = 7\n")
    shop.commit(f"Allow seven attempts\n\n{REASON}")
    session = shop.session()
    session.start()
    shop.settle()
    assert REASON in session.prompt(REPORT)


def commit_in(shop, session):
    """Have the agent edit the file and commit it with its reason. Return the commit's id."""
    session.edit(PATH, "10", "7")
    name = change(shop, f"Allow seven attempts\n\n{REASON}", 7)
    session.run("git commit -am 'Allow seven attempts'", f"[main {name[:7]}] Allow seven attempts")
    return name


def test_a_commit_made_in_a_session_is_told_once_with_its_episode(shop):
    session = shop.session()
    session.prompt("Our attempts trip the rate limiter of the payment gateway and block checkout. Finance wants few.")
    name = commit_in(shop, session)
    session.stop("Checkout now makes seven attempts, which the rate limiter of the gateway allows.")
    assert session.read(PATH) == ""

    later = shop.session("s2")
    assert (later.prompt(REPORT) + later.read(PATH)).count("now makes seven attempts") == 1
    at_file = shop.session("s3").read(PATH)
    assert REASON in at_file and "now makes seven attempts" in at_file
    assert "Finance wants few" in shop.dotmem("show", name).stdout


def test_with_conversations_off_a_commit_comes_without_its_episode(shop, monkeypatch):
    session = shop.session()
    session.prompt("Finance wants few attempts at the payment gateway")
    name = commit_in(shop, session)
    session.stop("Checkout now stops where the walrus said.")
    monkeypatch.setenv("DOTMEM_CONVERSATIONS", "false")
    commands = (["search", "rate limiter"], ["why", PATH], ["show", name])
    told = [shop.session("s2").read(PATH), *(shop.dotmem(*command).stdout for command in commands)]
    assert ["eighth" in text and "walrus" not in text for text in told] == [True] * 4


def test_a_reason_follows_its_file(shop, decided):
    shop.git("mv", PATH, "shop/backoff.py")
    shop.commit("Rename")
    shop.dotmem("flush")
    assert REASON in shop.session().read("shop/backoff.py")


def test_a_change_with_no_reason_is_named_after_a_rename_too(shop, decided):
    shop.git("mv", PATH, "shop/backoff.py")
    rename = shop.commit("Rename")[:12]
    shop.write("shop/backoff.py", "MAX_ATTEMPTS = 10\n")
    regression = shop.commit("Simplify")[:12]
    shop.dotmem("flush")
    for told in (shop.session().prompt(REPORT), shop.session("s2").read("shop/backoff.py")):
        assert REASON in told and f"Later, {regression}" in told and rename not in told


def test_reminders_are_declared_at_the_start_though_there_is_no_note(shop, decided):
    assert "commits and documents" in shop.session().start()

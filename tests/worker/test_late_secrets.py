"""A value that only a later turn, or the observer, shows to be a secret leaves all that was kept before."""

import pytest

from dotmem import folders
from dotmem.operations import erase_said
from support.transcript import Talk, bring, parts, said
from support.world import everything_under

VALUE = "Wintergarten77"
CAUSE = f"The {VALUE} attempt failed because the box was read-only. I fixed it in cart.py."
ACCOUNT = {"request": [f"Try {VALUE}"], "investigated": [], "learned": [], "completed": ["Done"], "next_steps": []}


def is_kept(shop):
    return VALUE.lower() in everything_under(folders.data_dir(), folders.cache_dir(), shop.store).lower()


def first_turn(talk):
    return talk.prompt(f"Try {VALUE} on the staging box").edit("shop/cart.py").answer(CAUSE)


@pytest.mark.parametrize("way", ["transcript", "hooks", "import", "off the record"])
def test_it_leaves_the_conversation_the_notes_and_their_history(shop, way):
    talk = first_turn(Talk(shop, live=way != "import", readable=way != "hooks"))
    bring(shop, talk.path)
    assert VALUE in shop.notes("bugfix")[0]["title"]
    talk.prompt(f"{'dotmem:off ' * (way == 'off the record')}To be clear, the password is {VALUE}").answer("Noted.")
    assert is_kept(shop) == (way == "import")
    for _ in range(2):
        bring(shop, talk.path)
    assert not is_kept(shop)
    assert [text for _, text in said(shop)][:3] == [
        "Try [redacted] on the staging box",
        "- Changed `shop/cart.py`",
        CAUSE.replace(VALUE, "[redacted]"),
    ]
    [note] = shop.notes("bugfix")
    assert "read-only" in note["title"] and note["passages"] == [part.id for part in parts(shop)[:3]]
    assert "[redacted] on the staging box" in shop.dotmem("search", "staging box").stdout


def test_it_leaves_a_turn_that_is_only_in_history(shop):
    talk = Talk(shop).prompt("Which port?").answer("Port 7731.")
    before = talk.leaf
    first_turn(talk).leaf = before
    talk.prompt("Which host?").answer("Staging.")
    assert is_kept(shop) and VALUE not in str(said(shop))
    talk.prompt(f"The password is {VALUE}").answer("Noted.")
    assert not is_kept(shop) and len(said(shop)) == 6


def test_a_secret_that_no_earlier_turn_holds_rewrites_nothing(shop, monkeypatch):
    monkeypatch.setattr(erase_said, "scrub", lambda *_: pytest.fail("history was searched"))
    talk = Talk(shop).prompt("Which port?").answer("Port 7731.")
    before = parts(shop)
    talk.prompt(f"The password is {VALUE}").answer("Noted.")
    assert parts(shop)[:2] == before and len(parts(shop)) == 4 and not is_kept(shop)


def test_a_turn_that_waits_for_the_model_reaches_it_redacted(shop, api):
    api.answer("", {"observations": [], "session": ACCOUNT | {"request": ["Try it"]}})
    first_turn(Talk(shop)).prompt(f"The password is {VALUE}").answer("Noted.")
    shop.dotmem("flush")
    assert "Try [redacted] on the staging box" in str(api.questions) and VALUE not in str(api.requests)


@pytest.mark.parametrize("way", ["transcript", "import"])
def test_the_observer_points_one_out(shop, api, way):
    api.answer("", {"secrets": [VALUE, "staging", "not in the text"], "observations": [], "session": ACCOUNT})
    talk = first_turn(Talk(shop, live=way != "import"))
    bring(shop, talk.path, approve=lambda _: True)
    shop.dotmem("flush")
    assert not is_kept(shop) and shop.notes("session")[0]["title"] == "Try [redacted]"
    talk.live = False
    bring(shop, talk.prompt(f"Once more with {VALUE}").answer("Done.").path)
    assert not is_kept(shop) and said(shop)[0] == ("person", "Try [redacted] on the staging box")


def test_it_leaves_the_remotes_at_the_next_sync(shop, remote, tmp_path):
    own = tmp_path / "own.git"
    shop.git("init", "-q", "--bare", own)
    talk = first_turn(Talk(shop))
    shop.dotmem("sync", remote)
    shop.dotmem("sync", "--conversations", own)
    talk.prompt(f"The password is {VALUE}").answer("Noted.")
    shop.dotmem("sync", "--yes")
    shop.dotmem("sync", "--conversations", "--yes")
    for repository in (remote, own):
        history = shop.git("--git-dir", repository, "log", "--all", "-p")
        assert "[redacted]" in history and VALUE not in history
    assert not is_kept(shop)

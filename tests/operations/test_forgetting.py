"""Forgetting takes one note and no other, can be undone, and a purge leaves nothing or says what it left."""

import json
import re
import shutil
import time

import pytest

from dotmem.capture import cursor as cursors
from dotmem.errors import DotmemError
from dotmem.events.event import ANSWER, Event
from dotmem.events.spool import Spool
from dotmem.observe.batch import Draft, WriteUp
from dotmem.operations import purge, setup
from dotmem.operations.age import age
from dotmem.operations.forget import forget
from dotmem.operations.reflect import reflect
from dotmem.operations.restore import restore
from dotmem.operations.sync import sync
from dotmem.project import registry as projects
from dotmem.recall.workspace import open_workspace
from dotmem.worker.main import flush
from support.sharing import NOTE, OLD, converge, do, edit
from support.world import Shop, everything_under, run

pytestmark = pytest.mark.rewriting

TOKEN = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"
SHARED_START = "The nightly export of customer invoices to the warehouse"


def work_tree(shop):
    return shop.store_git("grep", "-h", "")


def decide_while_fixing(shop):
    """Add the notes of a session as an earlier release wrote them, each quoting the prompt."""
    decided = "From now on we keep okapi prices in cents"
    asked = f"The discount test is failing, please fix it. {decided}."
    fix = "`total()` subtracted the discount as cents instead of a percentage"
    notes = [
        {"id": "decided", "type": "decision", "title": decided},
        {"type": "bugfix", "title": fix, "body": f"- It passed after editing shop/cart.py\n\nAsked: {asked}"},
        {"type": "session", "title": asked, "body": f"## Request\n- {asked}\n\n## Learned\n- {fix}\n- {decided}"},
    ]
    shop.add(*({**note, "session": "s1"} for note in notes))
    return "decided"


def struggle(shop):
    session = shop.session()
    session.prompt("The discount test is failing, please fix it")
    session.struggle("FAILED tests/test_cart.py::test_discount - assert 1490 == 1350")
    session.stop("Fixed: `total()` subtracted the okapi discount as cents instead of a percentage.")
    [lesson] = do(shop, reflect)
    assert "okapi" in lesson.title
    return shop.notes("bugfix")[0]["id"]


def test_a_forgotten_decision_leaves_the_prompt_that_also_asked_for_other_work(shop):
    decision = decide_while_fixing(shop)
    before = shop.notes()
    do(shop, forget, decision)
    assert "okapi" not in work_tree(shop)
    [fix], [session] = shop.notes("bugfix"), shop.notes("session")
    assert fix["body"].endswith("Asked: The discount test is failing, please fix it.") and not fix.get("by_person")
    assert session["title"] == "The discount test is failing, please fix it." and "subtracted" in session["body"]
    do(shop, restore, decision)
    assert shop.notes() == before


def test_a_forgotten_decision_leaves_the_aged_notes_that_quote_it(shop):
    decision = decide_while_fixing(shop)
    time.sleep(1)  # dates are in whole seconds
    shop.dotmem("age", env={"DOTMEM_SUMMARIZE_AFTER_DAYS": "0"})
    before = [note for note in shop.notes() if note["type"] != "summary"]
    assert not list(shop.store.glob("sessions/*/*"))
    do(shop, forget, decision)
    remaining = shop.notes()
    assert "okapi" not in str(remaining) and len(remaining) == 3
    shop.dotmem("reindex")
    assert shop.notes() == remaining
    do(shop, restore, decision)
    assert [note for note in shop.notes() if note["type"] != "summary"] == before


def test_a_purged_decision_leaves_every_version_of_that_prompt(shop, home):
    do(shop, purge.purge, decide_while_fixing(shop))
    assert "okapi" not in everything_under(shop.store, home) and "subtracted" in shop.notes("bugfix")[0]["title"]


@pytest.mark.parametrize("remove", [forget, purge.purge])
@pytest.mark.parametrize("ending", [" runs late", " fails on Mondays, and then is sent twice"])
def test_removing_a_note_keeps_the_lines_about_one_with_a_like_title(shop, remove, ending):
    first, second = f"{SHARED_START} fails on Mondays.", SHARED_START + ending
    shop.add(
        {"id": "one", "title": first, "session": "s"},
        {"id": "two", "title": second, "session": "s"},
        {"type": "session", "title": "Work", "session": "s", "body": f"## Learned\n- {first}\n- {second}"},
    )
    purged = shop.dotmem("forget", "one", *["--purge", "-y"] * (remove is purge.purge), code=None)
    assert shop.notes("session")[0]["body"] == f"## Learned\n- {second}"
    assert f"{second} [two]" in shop.store_git("log")
    still_there = remove is purge.purge and "Mondays" in ending
    assert (purged.returncode, "note two" in purged.stderr) == (int(still_there), still_there)


def test_forgetting_one_source_of_a_summarys_line_keeps_the_others(shop):
    shop.add(*({"id": name, "type": "bugfix", "title": "The marmot job hung", "created": OLD} for name in ("a1", "b2")))
    do(shop, age)
    assert "(2 times) [a1] [b2]" in shop.notes("summary")[0]["body"]
    do(shop, forget, "a1")
    assert shop.notes("summary")[0]["body"] == "## Fixes\n- The marmot job hung [b2]"


@pytest.mark.parametrize("state", ["live", "aged", "deleted", "summary"])
def test_restore_undoes_a_forget(shop, state):
    shop.add(NOTE, {"id": "other", "title": "Another note stays", "created": OLD})
    if state in ("aged", "summary"):
        do(shop, age)
    name = shop.notes("summary")[0]["id"] if state == "summary" else "pool"
    if state == "deleted":
        edit(shop, "", "").unlink()
    else:
        assert f"dotmem restore {name}" in shop.dotmem("forget", name).stdout
        assert state == "summary" or NOTE["title"] in shop.json("log")[0]["subject"]
    assert shop.json("search", "marmots") == []
    shop.dotmem("restore", name[:-1])
    shop.dotmem("reindex")
    assert shop.json("show", "pool")[0]["body"] == NOTE["body"] and shop.json("show", "other")
    assert (shop.store / ".dotmem/forgotten").read_text() == shop.store_git("status", "--porcelain") == ""


def test_a_restore_reaches_the_other_clone_with_its_edit(pair):
    one, other = pair
    do(one, forget, "pool")
    edit(other, "Two", "Edited meanwhile")
    assert "pool" not in converge(one, other)
    do(one, restore, "pool")
    assert "Edited meanwhile" in converge(one, other)["pool"]["body"]


def test_a_purge_cannot_be_undone(shop):
    shop.add(NOTE)
    do(shop, purge.purge, "pool")
    assert "was purged" in shop.dotmem("restore", "pool", code=2).stderr


@pytest.mark.parametrize("why", ["secret", "ignored", "edited"])
def test_forgetting_never_deletes_the_only_copy(shop, home, why):
    text = "---\nid: runbook\n---\nThe okapi runbook has these steps\n"
    if why == "ignored":
        shop.write(".memory/.gitignore", "/runbook.md\n")
    if why == "edited":
        shop.write(".memory/runbook.md", text)
        do(shop, flush)
    text += "Call first\n" if why == "ignored" else f"Log in with {TOKEN}\n"
    path = shop.write(".memory/runbook.md", text)
    [kept] = [word for word in shop.dotmem("forget", "runbook").stdout.split() if "set-aside" in word]
    assert open(kept).read() == text and not path.exists()  # noqa: SIM115
    shop.dotmem("restore", "runbook")
    assert path.read_text() == text and TOKEN not in everything_under(shop.store / ".git")
    shop.dotmem("forget", "runbook")
    shop.dotmem("forget", "runbook", "--purge", "-y")
    assert "okapi" not in everything_under(shop.store, home)


def test_a_lesson_that_repeats_a_note_goes_and_comes_back_with_it(shop, home):
    fix = struggle(shop)
    assert "a lesson that repeated it" in shop.dotmem("forget", fix).stdout
    assert "okapi" not in work_tree(shop)
    do(shop, restore, fix)
    assert len(shop.notes("lesson")) == 1 and (shop.store / ".dotmem/forgotten").read_text() == ""
    do(shop, purge.purge, fix)
    assert "okapi" not in everything_under(shop.store, home) and do(shop, reflect) == []


def test_a_purge_reaches_a_lesson_that_only_the_other_clone_drew(pair):
    one, other = pair
    other.add({"type": "lesson", "title": "Close what the rodents opened", "evidence": ["pool"]})
    do(one, purge.purge, "pool")
    assert converge(one, other).keys() == {"other"}
    assert "rodents" not in everything_under(one.store, other.store)


@pytest.mark.parametrize("copy", ["MEMORY (conflicted copy).md", "MEMORY 2.md"])
@pytest.mark.parametrize("remove", [forget, purge.purge])
def test_a_conflicted_copy_of_a_page_loses_the_line_and_keeps_what_was_typed(shop, home, copy, remove):
    shop.add({**NOTE, "type": "lesson"})
    page = shop.store / "MEMORY.md"
    shop.write(f".memory/{copy}", page.read_text() + "\nDeploy on Tuesdays\n")
    do(shop, flush)
    do(shop, remove, "pool")
    assert "marmots" not in (work_tree(shop) if remove is forget else everything_under(shop.store, home))
    assert "Deploy on Tuesdays" in work_tree(shop)


@pytest.mark.parametrize("where", ["lessons/quote.md", "lessons/rule.md~", ".trash/old.md", "diagram.svg"])
def test_a_purge_fails_and_says_where_the_text_still_is(shop, where):
    shop.add(NOTE)
    shop.write(f".memory/{where}", "# Mine\n\nAs we know, pool connections\nleak marmots. And so on.\n")
    failure = shop.dotmem("forget", "pool", "--purge", "-y", code=1).stderr
    assert "not gone" in failure and where in failure and "marmots" not in failure
    assert "walrus" not in everything_under(shop.store)


def test_a_purge_names_an_object_that_git_will_not_prune(shop):
    shop.add(NOTE)
    shop.store_git("repack", "-adq")
    [pack] = shop.store.glob(".git/objects/pack/*.pack")
    pack.with_suffix(".keep").touch()
    assert "would not prune" in shop.dotmem("forget", "pool", "--purge", "-y", code=1).stderr


def test_a_purge_cleans_waiting_events_and_keeps_the_rest_of_them(shop, home):
    shop.add({**NOTE, "title": "Die Bären öffnen das Tor"})
    session = shop.session()
    session.prompt("Die Bären öffnen das Tor. Please add refunds to the cart.")
    do(shop, purge.purge, "pool")
    [event] = home.rglob("*.prompt")
    assert json.loads(event.read_text())["text"] == "Please add refunds to the cart."


def test_a_purge_cleans_kept_batches_and_a_retry_does_not_bring_the_note_back(shop, home, monkeypatch):
    shop.add(NOTE)
    shop.session().prompt("Pool connections leak marmots. Please add refunds to the cart.")
    shop.session().edit("shop/cart.py", "a", "b")
    answer = Event(
        ANSWER, text="Cause: the page had no room for refunds.", session="s1", agent="claude-code", time=time.time()
    )
    Spool(shop.project.state.spool).append(answer)
    drafts = [Draft("bugfix", NOTE["title"], ["Gnus"]), Draft("feature", "The cart has refunds")]
    with monkeypatch.context() as patch:
        patch.setenv("DOTMEM_OBSERVER", "api")
        patch.setattr("dotmem.llm.client.choose", lambda *_, **__: object())
        patch.setattr("dotmem.observe.llm_observer.observe", lambda *_: WriteUp(drafts, None))
        shop.dotmem("work")  # The turn now waits for the model.
        patch.setattr("dotmem.worker.committing.commit_for", None)
        do(shop, flush)
    assert "marmots" in everything_under(shop.project.state.cursors)
    with pytest.raises(DotmemError, match="in a conversation") as failure:  # The prompt is no source of that note.
        do(shop, purge.purge, "pool")
    shop.dotmem("forget", "--purge", "--yes", re.search(r"passage (\w+),", str(failure.value))[1])
    assert "marmots" not in everything_under(shop.store, home)
    do(shop, flush)
    assert not cursors.failures(shop.project)
    [note] = [note for note in shop.notes() if note["type"] != "session"]
    assert "refunds" in note["title"] and "Gnus" not in work_tree(shop)


def copy_of(shop, folder):
    return setup.set_up_project(str(shutil.copytree(shop.root, folder)))[0]


@pytest.mark.parametrize("note", [NOTE, {"id": "pool", "title": "marmots"}])
def test_a_purge_names_a_copy_of_the_project_until_it_is_purged_there_too(shop, home, tmp_path, note):
    earlier = copy_of(shop, tmp_path / "earlier")
    shop.add(note)
    copy = copy_of(shop, tmp_path / "copy")
    for _ in range(2):
        with pytest.raises(DotmemError, match=re.escape(copy.root)) as failure:
            do(shop, purge.purge, "pool")
        assert earlier.root not in str(failure.value)
    with open_workspace(copy) as workspace:
        purge.purge(workspace, "pool")
    assert "marmots" not in everything_under(shop.store, copy.root, home)


@pytest.mark.parametrize("end", [lambda copy: shutil.rmtree(copy.root), projects.disown], ids=["deleted", "off"])
def test_a_purge_names_what_is_left_of_a_copy(shop, home, tmp_path, end):
    shop.add(NOTE)
    end(copy_of(shop, tmp_path / "copy"))
    failure = shop.dotmem("forget", "pool", "--purge", "-y", code=1).stderr
    for folder in re.search(r": delete (.+) and (.+)", failure).groups():
        shutil.rmtree(folder)
    assert "marmots" not in everything_under(shop.store, home)
    shop.dotmem("forget", "pool", "--purge", "-y")


@pytest.mark.parametrize("state", ["live", "aged", "new"])
def test_a_purge_in_a_shallow_clone_erases_it_there_and_keeps_the_remotes_history(pair, remote, tmp_path, state):
    first = pair[0]
    first.add({"id": "early", "title": "An aged note about herons", "created": "2020-01-01"})
    if state == "new":
        do(first, forget, "pool")
    elif state == "live":
        first.dotmem("pin", "pool")
    do(first, age)
    do(first, sync)
    shallow = Shop(tmp_path / "shallow")
    run("git", "clone", "-q", "--depth=1", remote.as_uri(), shallow.store)
    shallow.init()
    note, word = "pool", "marmots"
    if state == "new":
        note, word = shallow.add({"title": "Okapi is private"})[0].id, "Okapi"
    shallow.dotmem("forget", note, "--purge", "-y")
    assert word not in everything_under(shallow.store, shallow.project.state.data)
    assert "early" in converge(shallow, first)
    assert word not in everything_under(shallow.store, first.store) + run("git", "log", "-p", cwd=remote).stdout


def test_a_purge_reaches_branches_tags_and_what_only_the_mirror_has(shop, home):
    shop.add(NOTE, {"id": "other", "title": "Another note stays"})
    shop.store_git("tag", "-am", "Release", "v1")
    shop.store_git("branch", "side")
    shop.add({"id": "rewound", "title": "Only the mirror has the heron"})
    shop.store_git("reset", "-q", "--hard", "HEAD^")
    do(shop, flush)
    do(shop, purge.purge, "pool")
    assert "marmots" not in everything_under(shop.store, home)
    assert "heron" in everything_under(shop.project.state.mirror)
    assert "Another note stays" in shop.store_git("grep", "-h", "", "v1", "side")


@pytest.mark.parametrize("how", ["saved", "held back", "sent"])
def test_a_teammates_purge_sets_aside_what_i_added(pair, remote, home, how):
    mine, mate = pair
    edit(mine, "Two", "Two. The teammate saw the ibis.")
    converge(mine, mate)
    run("git", "config", "user.email", "mate@example.com", cwd=mate.root)
    do(mate, purge.purge, "pool")
    essay = f"My essay on capybaras needs {TOKEN}" if how == "held back" else "My essay on capybaras"
    edit(mine, "One", f"One. {essay}")
    if how == "sent":
        do(mine, sync)
    do(mate, sync, confirm=lambda _: True)
    said = mine.dotmem("sync").stdout
    [kept] = home.rglob("set-aside/pool/*")
    assert kept.read_text() == f"{essay}\n" and str(kept) in said
    assert str(kept) in mine.dotmem("status").stdout
    assert "capybaras" not in everything_under(mine.store, mate.store)
    assert not [word for word in ("marmots", "ibis") if word in everything_under(mine.store, home)]

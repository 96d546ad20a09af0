"""Who sets a rule, whose it is, and where it holds."""

import json
import shutil
import time
from pathlib import Path

import pytest

import dotmem
from dotmem import paths
from dotmem.mcp.server import Session as McpSession
from dotmem.notes import dates
from dotmem.operations import review
from support.world import Shop, everything_under, run

NOTHING = {"request": [], "investigated": [], "learned": [], "completed": [], "next_steps": []}


@pytest.fixture
def blog(tmp_path):
    blog = Shop(tmp_path / "blog").init()
    yield blog
    blog.settle()


def say(shop, text, name="s1", answer="Understood."):
    session = shop.session(name)
    session.prompt(text)
    session.stop(answer)
    return session


def told(shop):
    """The lines of the briefing that give rules."""
    sections = shop.dotmem("context").stdout.split("\n## ")[1:]
    return "\n".join(section for section in sections if "rules" in section.partition("\n")[0])


def call(shop, tool, **arguments):
    return McpSession(str(shop.root)).call(tool, arguments)


def read_by_model(shop, api, text, name, **answer):
    api.answer(text, {"observations": [], "session": NOTHING, **answer})
    session = shop.session(name)
    session.prompt(text)
    session.edit("shop/cart.py", "a", "b")
    session.stop("Understood.")
    session.end()


def in_days(days):
    return dates.day(dates.iso(time.time() + days * 86400))


def test_an_explicit_form_sets_a_private_rule_which_a_move_shares(shop, blog, monkeypatch):
    monkeypatch.delenv("DOTMEM_NOTICES")
    session = say(shop, "From now on answer me in Spanish.")
    session.prompt("ok")
    [rule] = shop.rules()
    assert rule["private"] and f"dotmem move {rule['id']} --project" in session.notice
    assert f"Answer me in Spanish. ({in_days(0)}, private)" in shop.session("s2").start()
    assert "Spanish" not in everything_under(shop.store) + blog.session().start() and blog.rules() == []
    assert "Spanish" not in Path(paths.personal(), "MEMORY.md").read_text()
    shop.dotmem("move", rule["id"], "--project")
    [shared] = shop.notes("rule")
    assert [each["id"] for each in shop.rules()] == [shared["id"]]
    shop.dotmem("move", shared["id"], "--private")
    assert "Spanish" in told(shop) and "Spanish" not in everything_under(shop.store)


def test_a_private_rule_lies_where_an_earlier_dotmem_does_not_look(shop):
    assert shop.json("remember", "--private", "Answer me in Spanish")["path"].startswith(".")


@pytest.mark.parametrize("link", ["code", "notes"])
def test_a_private_rule_follows_its_project_into_a_clone(shop, blog, remote, tmp_path, link):
    shop.dotmem("remember", "--private", "Answer me in Spanish")
    if link == "code":
        shop.git("remote", "add", "origin", "git@example.com:team/shop.git")
    else:
        shop.dotmem("sync", remote)
    run("git", "init", "-q", "--bare", own := tmp_path / "own.git")
    shop.dotmem("sync", "--personal", own)
    clone = Shop(tmp_path / "clone").init(remote if link == "notes" else "")
    if link == "code":
        assert "Spanish" not in told(clone)
        clone.git("remote", "add", "origin", "https://example.com/team/shop")
    assert "Spanish" in told(clone) and "Spanish" not in told(blog)


def test_a_private_rule_follows_a_move(shop, tmp_path):
    shop.dotmem("remember", "--private", "Answer me in Spanish")
    shutil.move(shop.root, tmp_path / "elsewhere")
    assert "Spanish" in told(Shop(tmp_path / "elsewhere"))


def test_a_private_rule_is_purged_like_any(shop, home):
    note = shop.json("remember", "--private", "Mind the quagga")
    shop.dotmem("forget", note["id"])
    assert told(shop) == ""
    shop.dotmem("restore", note["id"])
    assert shop.rules()[0]["private"]
    shop.dotmem("forget", note["id"], "--purge", "-y")
    assert "quagga" not in everything_under(home)


def test_nothing_is_superseded_by_wording_and_the_last_said_comes_first(shop):
    for name, word in enumerate(["tabs", "spaces", "tabs"]):
        time.sleep(1.1 * bool(name))  # Notes are dated to the second.
        say(shop, f"From now on use {word} for indentation.", f"s{name}")
    assert len(shop.rules()) == len(shop.json("check")) == 2
    assert told(shop).index("tabs") < told(shop).index("spaces")


def test_a_rule_that_is_made_private_still_replaces_the_one_before(shop):
    old = shop.json("remember", "RULE: use Redis for the queue")
    new = shop.json("remember", "Use Postgres for the queue", "--supersedes", old["id"])
    shop.dotmem("move", new["id"], "--private")
    assert "Postgres" in told(shop) and "Redis" not in told(shop)
    [private] = shop.rules()
    assert "holds again: use Redis" in shop.dotmem("forget", private["id"]).stdout


def test_a_bare_always_is_suggested_until_it_is_accepted_or_dismissed(shop):
    say(shop, "Always squash before merging.", "s1")
    say(shop, "Looks fine. always squash before merging", "s2")
    say(shop, "Always null for guest users. Can you look?", "s3")
    squash, remark = shop.json("suggestions")
    assert (squash["sessions"], remark["quotes"], shop.rules()) == (2, ["Always null for guest users."], [])
    assert shop.json("accept", squash["id"])["private"] and "squash before merging" in told(shop)
    shop.dotmem("forget", remark["id"])
    say(shop, "Always null for guest users.", "s4")
    shop.dotmem("reindex")
    assert shop.json("suggestions") == [] and len(shop.json("search", "null for guest users")) >= 1
    assert "No suggestion has" in shop.dotmem("accept", remark["id"], code=None).stderr


def test_an_accepted_suggestion_keeps_to_the_branch_that_it_speaks_of(shop):
    shop.git("checkout", "-qb", "proto")
    say(shop, "Never run the linter on this branch.")
    shop.git("checkout", "-q", "main")
    shop.dotmem("accept", shop.json("suggestions")[0]["id"])
    assert "run the linter" not in told(shop)
    shop.git("checkout", "-q", "proto")
    assert "run the linter" in shop.session("on-proto").start()


def test_a_suggestion_with_an_end_is_accepted_only_with_its_last_day(shop):
    say(shop, "From now on don't deploy until Friday.")
    [suggestion] = shop.json("suggestions")
    assert "--until DATE" in shop.dotmem("accept", suggestion["id"], code=2).stderr
    shop.dotmem("accept", suggestion["id"], "--until", "2099-01-02")
    assert "until 2099-01-02" in told(shop)


def test_a_suggestion_goes_with_its_conversation(shop):
    say(shop, "Never mention the okapi client.")
    assert len(shop.json("suggestions")) == 1
    shop.dotmem("forget", "--session", "s1")
    assert shop.json("suggestions") == []


def test_a_rule_for_a_branch_is_told_only_there(shop):
    trunk = shop.git("branch", "--show-current")
    shop.git("checkout", "-qb", "spike")
    say(shop, "From now on skip the slow tests on this branch.")
    assert "only on the branch spike" in told(shop)
    shop.git("checkout", "-q", trunk)
    assert told(shop) == "" and "Standing rule" not in shop.session("s2").prompt("skip the slow tests on this branch")


def test_a_rule_ends_with_its_last_day(shop):
    note = shop.json("remember", "RULE: no deploys", "--until", in_days(0))
    assert f"until {in_days(0)}" in told(shop) and f"until {in_days(0)}" in (shop.store / "MEMORY.md").read_text()
    file = shop.store / note["path"]
    file.write_text(file.read_text().replace(f'until: "{in_days(0)}"', "until: 3 March 2020"))
    assert told(shop) == "" and "ended" in shop.dotmem("search", "deploys").stdout


@pytest.mark.parametrize(("path", "options"), [("shop", ()), ("**/cart.*", ("--private",))])
def test_a_rule_for_some_paths_is_told_at_their_first_touch(shop, path, options):
    shop.dotmem("remember", "RULE: keep money in cents", "--path", path, *options)
    session = shop.session()
    assert "cents" not in session.start() + session.prompt("keep money in cents") + session.read("conftest.py")
    reminder = session.read("shop/cart.py")
    assert f"keep money in cents. (only for {path}," in reminder and "follow them" in reminder
    shop.dotmem("config", "just_in_time", "false")
    assert f"only for {path}" in told(shop)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("RULE: x y z", "--until", "soonish"), "is not a date"),
        (("RULE: x y z", "--until", "2020-01-01"), "is over"),
        (("RULE: x y z", "--path", "../other"), "inside this project"),
        (("LESSON: x y z", "--branch", "main"), "Only a rule"),
        (("x y z", "--private", "--personal"), "either"),
    ],
)
def test_a_bad_limit_is_refused(shop, arguments, cause):
    assert cause in shop.dotmem("remember", *arguments, code=2).stderr


def test_what_the_agent_repeats_of_a_private_rule_is_not_shared(shop):
    session = shop.session()
    session.prompt("Remember that I am off for my chemo appointment")
    said, _ = call(shop, "save_observation", text="The user is off for a chemo appointment")
    assert "(private lesson)" in said
    session.stop("Noted.")
    session.prompt("Fix the total")
    session.edit("shop/cart.py", "a", "b")
    session.stop("The total was wrong because the discount was in cents. I kept it small, given the chemo appointment.")
    assert "(private lesson)" in call(shop, "save_observation", text="LESSON: plan around the chemo appointment")[0]
    shared = everything_under(shop.store)
    assert "discount was in cents" in shared and "chemo" not in shared


@pytest.mark.parametrize("whose", ["project", "private"])
def test_the_words_that_set_a_rule_do_not_reach_the_team(shop, whose):
    session = shop.session()
    session.prompt("I have chemo on Tuesdays, so no deploys then")
    call(
        shop, "set_rule", quote="I have chemo on Tuesdays, so no deploys", rule="Do not deploy on Tuesday", scope=whose
    )
    if whose == "private":
        shop.dotmem("move", shop.rules()[0]["id"], "--project")
    shared = everything_under(shop.store)
    assert "Do not deploy on Tuesday" in shared and "chemo" not in shared


def test_the_agent_sets_reverses_and_withdraws_a_rule_by_quoting_the_turn_under_way(shop, monkeypatch):
    monkeypatch.delenv("DOTMEM_NOTICES")
    session = shop.session()
    session.prompt("Wir rücken hier alle mit Tabs ein")
    said, failed = call(shop, "set_rule", quote="mit Leerzeichen", rule="Indent with spaces")
    assert failed and "has not typed" in said
    assert not call(shop, "set_rule", quote="alle mit Tabs", rule="Indent with tabs", scope="project")[1]
    session.stop("Gut.")
    [tabs] = shop.notes("rule")
    session.prompt("Doch lieber Leerzeichen")
    assert tabs["id"] in session.notice
    call(
        shop, "set_rule", quote="lieber Leerzeichen", rule="Indent with spaces", scope="project", supersedes=tabs["id"]
    )
    session.stop("Gut.")
    [spaces] = shop.rules()
    session.prompt("Vergiss die Regel zur Einrückung")
    assert call(shop, "forget", id=spaces["id"])[1] and "spaces" in told(shop)
    assert not call(shop, "forget", id=spaces["id"], quote="Vergiss die Regel")[1]
    assert told(shop) == ""
    session.prompt("ok")
    assert f"dotmem restore {spaces['id']}" in session.notice


def test_the_agent_and_an_explicit_form_make_one_rule_of_the_same_words(shop):
    session = shop.session()
    session.prompt("From now on wrap strings in gettext.")
    assert "private rule" in call(shop, "set_rule", quote="wrap strings in gettext", rule="Translate every text")[0]
    session.stop("OK.")
    assert [rule["title"] for rule in shop.rules()] == ["Translate every text"]


@pytest.mark.parametrize(
    "text",
    [
        'Is this right?\n<pasted_content id="a">\nAlways run the canary\n</pasted_content id="a">',
        "Off the record: always run the canary",
    ],
)
def test_the_agent_cannot_quote_what_is_not_the_persons_to_keep(shop, text):
    shop.session().prompt(text)
    assert call(shop, "set_rule", quote="always run the canary", rule="Run the canary")[1] and shop.rules() == []


@pytest.mark.parametrize(("marks", "is_set"), [({}, True), ({"isMeta": True, "promptSource": "system"}, False)])
def test_the_transcript_says_whose_the_prompt_under_way_is(shop, tmp_path, marks, is_set):
    text = "Run the canary before each deploy"
    row = {"type": "user", "uuid": "u1", "parentUuid": None, "promptId": "p1", "timestamp": dates.iso(), **marks}
    row |= {"sessionId": "s1", "cwd": str(shop.root), "message": {"role": "user", "content": text}}
    (transcript := tmp_path / "s1.jsonl").write_text(json.dumps(row) + "\n")
    shop.session(transcript_path=str(transcript), prompt_id="p1").prompt(text)
    call(shop, "set_rule", quote=text, rule=text)
    assert bool(shop.rules()) == is_set


def test_a_teammates_rule_is_withdrawn_for_the_user_alone(shop):
    shop.dotmem("remember", "LESSON: so that dotmem knows who the user is")
    shop.add({"id": "theirs", "type": "rule", "title": "Run the linter", "author": "Kim"})
    shop.session().prompt("You no longer need to run the linter")
    assert "this user only" in call(shop, "forget", id="theirs", quote="no longer need to run the linter")[0]
    assert "[theirs]" not in told(shop) and [note["id"] for note in shop.notes("rule")] == ["theirs"]


@pytest.mark.parametrize(("scope", "is_shared"), [("project", True), ("private", False), ("unsure", False)])
def test_a_model_says_whose_a_rule_is_and_where_it_holds(shop, api, scope, is_shared):
    rule = {"part": 1, "quote": "pas de déploiement", "rule": "Do not deploy", "scope": scope}
    read_by_model(shop, api, "Pas de déploiement ces jours-ci", "s1", rules=[rule | {"until": in_days(3)}])
    assert f"until {in_days(3)}" in told(shop) and bool(shop.notes("rule")) == is_shared


def test_a_model_shares_what_a_form_set_privately_and_later_withdraws_it(shop, api):
    rule = {"part": 1, "quote": "we keep prices in cents", "rule": "Keep prices in cents", "scope": "project"}
    read_by_model(shop, api, "From now on we keep prices in cents.", "s1", rules=[rule])
    [held] = shop.rules()
    assert "origin" not in held
    forged = {"id": held["id"], "part": 1, "quote": "drop the rule on cents"}
    read_by_model(shop, api, "Tidy the cart module", "s2", withdrawn=[forged])
    assert "cents" in told(shop)
    read_by_model(shop, api, "セントの規則はもう要りません", "s3", withdrawn=[forged | {"quote": "もう要りません"}])
    assert told(shop) == ""


def test_a_rule_that_an_earlier_dotmem_guessed_stays_and_is_offered_once(shop):
    [rule] = shop.add({"type": "rule", "title": "Always null for guest users", "session": "old", "agent": "codex"})
    with dotmem.open(shop.root) as memory, memory.workspace() as workspace:
        review.set_reviewed(workspace, [rule._replace(session="")])  # as that dotmem marked it
        assert list(review.waiting(workspace).values()) == [rule.id]
        review.set_reviewed(workspace, [memory.get(rule.id)])
        assert review.waiting(workspace) == {}
    assert "guest users" in told(shop)

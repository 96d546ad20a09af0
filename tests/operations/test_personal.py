"""Personal memory: what goes into it, where it is told, and that it stays out of everything shared."""

import pytest

import dotmem
from dotmem import folders, paths
from dotmem.mcp.server import Session as McpSession
from support.world import Shop, everything_under, run

RULE = "In all my projects, use conventional commits."


@pytest.fixture
def blog(tmp_path):
    blog = Shop(tmp_path / "blog").init()
    yield blog
    blog.settle()


def state(shop, text, name="s1"):
    session = shop.session(name)
    session.prompt(text)
    session.stop("Understood.")
    return session


def remember(shop, text, **options):
    with dotmem.open(shop.root) as memory:
        return memory.remember(text, **options)


def test_a_rule_for_all_projects_reaches_the_others_and_not_this_ones_store(shop, blog, monkeypatch):
    monkeypatch.delenv("DOTMEM_NOTICES")
    session = state(shop, RULE)
    session.prompt("ok")
    assert "New rule for all your projects: “Use conventional commits”" in session.notice
    assert "Use conventional commits" in blog.session().start()
    assert "Use conventional commits" in blog.session(agent_id="a", agent_type="Explore").send("SubagentStart")
    [hit] = blog.json("search", "conventional", "commits")
    assert hit["origin"] == "personal" and "branch" not in hit
    assert "onventional" not in everything_under(shop.store, blog.store)
    state(blog, "From now on never use conventional commits in any of my projects", "s2")
    told = shop.session("s3").start()
    assert told.index("Never use conventional commits") < told.index("Use conventional")


@pytest.mark.parametrize(
    ("text", "origin"),
    [
        ("RULE: in all my projects, sign the commits", "personal"),
        ("LESSON: restart the VPN before a deploy, in any of my repos", "personal"),
        (RULE, "personal"),
        ("The build is slow in all projects", ""),
        ("LESSON: the licence server is down in all projects", ""),
        ("TODO: bump lodash in all my projects", ""),
    ],
)
def test_a_dictated_note_that_says_so_is_personal(shop, text, origin):
    assert remember(shop, text).origin == origin
    assert bool(shop.notes()) == (not origin)


def test_moving_a_shared_note_that_was_renamed_rewrites_no_history(shop, remote):
    note = remember(shop, "RULE: Keep migrations reversible")
    shop.dotmem("sync", remote)
    (shop.store / note.path).rename(shop.store / "rules/migrations.md")
    shop.dotmem("flush")
    shop.dotmem("move", note.id, "--personal")
    assert "sent ours" in shop.dotmem("sync").stdout and shop.notes("rule") == []


def test_one_projects_notes_do_not_go_to_anothers_remote_unasked(shop, blog, remote):
    shop.dotmem("sync", remote)
    remember(blog, "The other client pays late")
    assert f"has the memory of {shop.root}" in blog.dotmem("sync", remote, code=2).stderr
    assert "pays late" not in run("git", "-C", remote, "log", "-p", "--all").stdout
    assert "sent ours" in blog.dotmem("sync", remote, "--yes").stdout


def test_a_models_retelling_of_a_personal_rule_is_not_shared(shop, api):
    quote = "Long commit subjects annoy me"
    session = {"request": ["The user wants short commit subjects"], "completed": ["Tidied the cart"]}
    decision = {"type": "decision", "title": "Commit subjects are short", "narrative": ""}
    api.answer(
        quote,
        {
            "rules": [{"part": 1, "quote": quote, "rule": "Keep commit subjects short"}],
            "observations": [decision | {"facts": [], "concepts": [], "files": []}],
            "session": {"investigated": [], "learned": [], "next_steps": []} | session,
        },
    )
    talk = shop.session()
    talk.prompt(f"Tidy the cart. {quote}, across all my repos.")
    talk.edit("shop/cart.py", "a", "b")
    talk.stop("Tidied the cart.")
    talk.end()
    assert "Keep commit subjects short" in everything_under(paths.personal())
    shared = everything_under(shop.store)
    assert "Tidied the cart" in shared and "subjects" not in shared


def test_reminders_draw_on_it_and_observers_do_not(shop, blog):
    from dotmem.observe import novelty

    text = "LESSON: Restart the marmot daemon after a keychain update. `error: marmot socket refused the handshake`"
    remember(shop, text, personal=True)
    session = blog.session()
    session.start()
    blog.settle()
    assert "lesson, personal: Restart" in session.prompt("the marmot daemon hangs since the keychain update")
    assert "Restart the marmot" in blog.session("s2").fail("make", "error: marmot socket refused the handshake")
    with blog.workspace() as workspace:
        assert novelty.related(workspace, "restart the marmot daemon") == []


def test_a_personal_rule_gives_way_only_to_one_that_names_it_and_only_in_that_project(shop, blog):
    mine = remember(shop, "Use tabs for indentation", personal=True)
    remember(shop, "RULE: Use spaces for indentation")
    assert mine.id in shop.session().start() and mine.id in [note["id"] for note in shop.json("check")]
    projects = remember(shop, "RULE: Indent by four spaces", supersedes=mine.id)
    assert mine.id not in shop.session("s2").start() and mine.id in blog.session().start()
    assert shop.json("search", "tabs")[-1]["superseded_by"] == projects.id


def test_a_note_that_was_never_sent_moves_without_a_trace_and_back(shop, blog):
    note = remember(shop, "LESSON: Warm the okapi cache first", files=["shop/cart.py"])
    shop.dotmem("move", note.id, "--personal")
    assert "okapi" not in everything_under(shop.store, shop.project.state.mirror)
    [moved] = blog.json("search", "okapi")
    assert moved["files"] == [] and "there already" in shop.dotmem("move", moved["id"], "--personal", code=2).stderr
    blog.dotmem("move", moved["id"], "--project")
    assert [note["title"] for note in blog.notes()] == ["Warm the okapi cache first"]
    assert shop.json("search", "okapi") == []


def test_a_note_that_was_sent_moves_without_rewriting_the_teams_history(shop, remote):
    note = remember(shop, "RULE: Warm the okapi cache first")
    shop.dotmem("sync", remote)
    assert f"forget {note.id} --purge" in shop.dotmem("move", note.id, "--personal").stdout
    assert "sent ours" in shop.dotmem("sync").stdout and shop.notes() == []


def test_a_rule_in_two_projects_is_only_suggested(shop, blog, monkeypatch):
    monkeypatch.delenv("DOTMEM_NOTICES")
    state(shop, "From now on squash before merging")
    session = state(blog, "from now on, squash before merging", "s2")
    [rule] = blog.json("search", "--type", "rule")
    assert "dotmem move" not in session.prompt("ok") and f"dotmem move {rule['id']} --personal" in session.notice
    assert f"dotmem move {rule['id']}" in blog.dotmem("check").stderr
    assert rule["private"]


def test_it_is_curated_like_any_note_and_a_purge_reaches_every_projects_cache(shop, blog, tmp_path):
    note_id = shop.json("remember", "--personal", "Mind the quagga", cwd=tmp_path)["id"]
    assert paths.personal() in shop.dotmem("status").stdout and paths.personal() in shop.dotmem("show", note_id).stdout
    shop.dotmem("pin", note_id)
    shop.dotmem("forget", note_id)
    assert blog.json("search", "quagga") == []
    blog.dotmem("restore", note_id)
    assert [hit["pinned"] for hit in blog.json("search", "--all-projects", "quagga")] == [True]
    shop.dotmem("forget", note_id, "--purge", "-y")
    assert "quagga" not in everything_under(folders.data_dir(), folders.cache_dir())
    assert "belongs to a project" in shop.dotmem("remember", "--personal", "TODO: call", code=2).stderr


def test_forgetting_a_session_takes_its_personal_rule(shop, blog):
    state(shop, RULE)
    shop.dotmem("forget", "--session", "s1")
    assert blog.json("search", "conventional") == []
    shop.dotmem("restore", "--session", "s1")
    assert len(blog.json("search", "conventional")) == 1
    shop.dotmem("forget", "--session", "s1", "--purge", "-y")
    assert "onventional" not in everything_under(folders.data_dir(), folders.cache_dir())


def test_an_agent_saves_a_personal_lesson_without_the_projects_secrets_and_the_user_hears(shop, blog, monkeypatch):
    monkeypatch.delenv("DOTMEM_NOTICES")
    shop.write(".env", "PAYMENTS_TOKEN=zq81kfh27dkw02mx\n")
    text = "RULE: Log in before a deploy. It takes zq81kfh27dkw02mx"
    said, failed = McpSession(str(shop.root)).call("save_observation", {"text": text, "personal": True})
    assert not failed and "(personal lesson)" in said and "zq81" not in everything_under(paths.personal())
    assert "Log in before a deploy" in blog.session().start()
    session = shop.session()
    session.prompt("ok")
    assert "New lesson for all your projects" in session.notice


def test_it_shares_no_remote_with_a_project(shop, blog, remote, tmp_path):
    own, code = tmp_path / "own.git", tmp_path / "code.git"
    for folder in (own, code):
        run("git", "init", "-q", "--bare", folder)
    blog.git("remote", "add", "origin", code)
    blog.dotmem("sync", remote)
    remember(shop, "Mind the quagga", personal=True)
    for taken in (remote, code):
        assert "belongs to a project" in shop.dotmem("sync", "--personal", taken, code=2).stderr
    blog.dotmem("uninstall", "--project")
    assert "other than personal memory" in shop.dotmem("sync", "--personal", remote, code=2).stderr
    shop.dotmem("sync", "--personal", own)
    assert "personal memory" in shop.dotmem("sync", own, code=2).stderr
    assert "quagga" in everything_under(own) and "quagga" not in everything_under(remote, code)


def test_a_note_that_was_sent_before_the_store_was_restored_is_not_taken_for_unsent(shop, remote):
    note = shop.json("remember", "LESSON: restart the VPN first")
    shop.dotmem("sync", remote)
    folders.remove_tree(shop.store)
    shop.dotmem("init", "--agent", "none")
    assert "has it in its history" in shop.dotmem("move", note["id"], "--personal").stdout
    shop.dotmem("sync")


def test_a_lesson_that_the_project_has_too_is_told_once(shop):
    for options in ((), ("--personal",)):
        shop.dotmem("remember", "LESSON: restart the VPN first", *options)
    assert shop.dotmem("context").stdout.count("restart the VPN") == 1


def test_what_supersedes_a_rule_is_a_rule(shop):
    old = shop.json("remember", "RULE: use Redis for the queue")
    assert shop.json("remember", "Use Postgres for the queue", "--supersedes", old["id"])["type"] == "rule"


@pytest.mark.parametrize("scope", ["--project", "--personal"])
def test_a_purge_follows_a_moved_note_to_where_it_was_and_to_its_prompt(shop, home, scope):
    state(shop, "From now on never mention Quokka.")
    shop.dotmem("move", shop.rules()[0]["id"], scope)
    shop.dotmem("forget", shop.rules()[0]["id"], "--purge", "-y")
    assert "quokka" not in everything_under(home, shop.store).lower()


def test_a_moved_rule_goes_with_its_session(shop, home):
    state(shop, "From now on never mention Quokka.")
    shop.dotmem("move", shop.rules()[0]["id"], "--project")
    shop.dotmem("forget", "--session", "s1", "--purge", "-y")
    assert "quokka" not in everything_under(home, shop.store).lower()


@pytest.mark.parametrize(("limit", "cause"), [("--until=friday", "not a date"), ("--branch=release/*", "no wildcard")])
def test_a_limit_under_which_a_rule_would_never_be_told_is_refused(shop, limit, cause):
    assert cause in shop.dotmem("remember", "RULE: Freeze the schema", limit, code=2).stderr

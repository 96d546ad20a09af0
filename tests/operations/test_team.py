"""A team's memory: joining it, whose each note is, and what must never reach its remote."""

import os
import re
from contextlib import contextmanager
from pathlib import Path

import pytest

from dotmem.errors import InputError
from dotmem.mcp.server import Session as McpSession
from dotmem.project import pointer
from dotmem.project.pointer import Pointer
from support.said import say
from support.transcript import Talk
from support.world import Shop, everything_under, run

INIT = ("init", "--agent", "none")


class Machine:
    """A home of its own, with a person's name in git's settings."""

    def __init__(self, folder, name, email, monkeypatch):
        self.folder, self.monkeypatch = folder, monkeypatch
        folder.mkdir()
        (folder / ".gitconfig").write_text(f"[user]\nname = {name}\nemail = {email}\n[init]\ndefaultBranch = main\n")

    @contextmanager
    def at(self, name="shop", clone=None):
        with self.monkeypatch.context() as patch:
            patch.setenv("HOME", str(self.folder))
            root = self.folder / name
            if clone:
                run("git", "clone", "-q", clone, root)
            shop = Shop(root)
            yield shop
            shop.settle()


@pytest.fixture
def machine(tmp_path, monkeypatch):
    return lambda folder, name, email="": Machine(tmp_path / folder, name, email or f"{name}@example.com", monkeypatch)


@pytest.fixture
def code(tmp_path):
    return bare(tmp_path / "code.git")


def bare(path):
    run("git", "init", "-q", "--bare", path)
    return path


def publish(shop, code):
    shop.git("remote", "add", "origin", code)
    shop.git("push", "-qu", "origin", "main")


def work(shop, name, request, answer):
    session = shop.session(name)
    session.prompt(request)
    session.edit("shop/cart.py", "a", "b")
    session.stop(answer)
    session.end()


def test_two_people_and_three_machines(machine, code, tmp_path):
    own = bare(tmp_path / "own.git")
    desk, colleague = machine("desk", "First"), machine("other", "Second")
    laptop = machine("laptop", "First on a laptop", "First@example.com")

    with desk.at() as shop:
        publish(shop, code)
        shop.dotmem(*INIT)
        work(
            shop,
            "a1",
            "In all my projects, use quokka commits. The wombat is my name for the boss.",
            "The gift wrap failed because it had no price.",
        )
        shop.dotmem("remember", "RULE: Never round prices in floats")
        shop.dotmem("remember", "DECISION: Use Redis for the queue")
        shop.dotmem("remember", "TODO: Document gift wrap")
        moved = shop.json("remember", "LESSON: Stretch between numbat reviews")
        shop.dotmem("move", moved["id"], "--personal")
        auto = desk.folder / ".claude/projects" / "".join(c if c.isalnum() else "-" for c in str(shop.root)) / "memory"
        auto.mkdir(parents=True)
        (auto / "MEMORY.md").write_text("- The bilby server is slow on Mondays\n")
        assert "whoever can read the code" in shop.dotmem("sync", "origin", code=2).stderr
        assert "dotmem" not in run("git", "ls-remote", code).stdout
        assert pointer.NAME in shop.dotmem("sync", "origin", stdin="y\n").stdout
        shop.commit("Point to the memory")
        shop.git("push", "-q")
        shop.dotmem("sync", "--personal", own)
        assert shop.json("search", "bilby") and shop.json("search", "wombat")

    with desk.at("blog") as blog:
        told = blog.init().session().start()
        assert "quokka commits" in told and "numbat" in told and "floats" not in told

    with colleague.at(clone=code) as shop:
        asked = shop.dotmem(*INIT)
        assert f"{code}, on the branch dotmem" in asked.stdout and shop.notes() == []
        assert "`dotmem init` joins" in shop.dotmem("sync", code=2).stderr
        assert "“Never round prices in floats”" in shop.dotmem(*INIT, stdin="y\n").stdout
        assert shop.git("status", "--porcelain") == ""
        session = shop.session("b0")
        told = session.start()
        assert ", set by First)" in told and "decision, by First" in told, told
        assert "floats" not in session.notice
        assert "gift wrap" not in told and "quokka" not in told
        assert shop.json("todo") == [] and len(shop.json("todo", "--all")) == 1
        shop.git("switch", "-qc", "spike")
        shop.write("shop/cart.py", "def total(prices):\n    return sum(prices) + surcharge_for_large_orders(prices)\n")
        shop.commit("Try a surcharge")
        shop.dotmem("remember", "--type", "feature", "Large orders pay a surcharge", "--file", "shop/cart.py")
        shop.git("switch", "-q", "main")
        work(shop, "b1", "The dingo asked for refunds", "The refunds failed because they had no id.")
        shop.dotmem("remember", "DECISION: Use Postgres for the queue")
        shop.dotmem("remember", "RULE: Always squash before merging")
        shop.dotmem("sync")

    with laptop.at(clone=code) as shop:
        shop.dotmem(*INIT, "-y")
        shop.dotmem("sync", "--personal", own)
        told = shop.session().start()
        assert "quokka commits" in told and "Document gift wrap" in told and "by First" not in told
        assert "The gift wrap failed" in told and "refunds" not in told

    with desk.at() as shop:
        assert "“Always squash before merging”" in shop.dotmem("sync").stdout
        assert "squash" not in shop.dotmem("sync").stdout
        assert {hit["author"] for hit in shop.json("search", "--author", "second")} == {"Second"}
        assert [hit["title"] for hit in shop.json("search", "queue", "--author", "me")] == ["Use Redis for the queue"]
        checked = {note["title"]: note for note in shop.json("check")}
        assert checked["Use Redis for the queue"]["contradicts"] == checked["Use Postgres for the queue"]["id"]
        assert "branch spike" in checked["Large orders pay a surcharge"]["stale"]
        recap = shop.dotmem("recap", "--all-projects").stdout
        assert "The refunds failed because they had no id (by Second)" in recap
        assert "The gift wrap failed because it had no price [" in recap
        assert "refunds" not in shop.dotmem("recap", "--author", "me").stdout
        assert "First: [Document gift wrap]" in (shop.store / "MEMORY.md").read_text()
        assert shop.store_git("for-each-ref", "--format=%(refname:short)").split() == ["dotmem", "origin/dotmem"]

    shared = everything_under(code)
    assert "Never round prices" in shared and "The refunds failed" in shared
    assert [word for word in ("quokka", "wombat", "numbat", "bilby", "dingo") if word in shared] == []


def test_a_teammates_hand_written_or_reworded_rule_is_named_once(machine, code, remote):
    first, second = machine("desk", "First"), machine("other", "Second")
    with first.at() as shop:
        shop.init().dotmem("remember", "RULE: Use pnpm")
        shop.dotmem("sync", remote)
    with second.at() as shop:
        shop.init(remote).write(".memory/rules/tabs.md", "Indent with tabs\n")
        [file] = shop.store.glob("rules/use-pnpm*")
        file.write_text(file.read_text().replace("Use pnpm", "Use yarn"))
        assert "Use yarn" not in shop.dotmem("sync").stdout
    with first.at() as shop:
        shop.dotmem("config", "auto_sync", "true")
        os.remove(shop.project.state.last_run("sync"))
        shop.session("s0").start()
        shop.settle()
        session = shop.session()
        assert re.search(r"Indent with tabs \(\S+, set by Second\)", session.start())
        assert "“Indent with tabs”" in session.notice
        assert re.search(r"“Use yarn” \(\w+, by Second\)", session.notice)
        session.start()
        assert session.notice == ""


def test_ci_recalls_without_writing(machine, code, remote):
    with machine("desk", "First").at() as shop:
        shop.init().dotmem("remember", "RULE: Use pnpm")
        shop.dotmem("sync", remote)
        shop.commit("Point to the memory")
        publish(shop, code)
    before = run("git", "ls-remote", remote).stdout
    with machine("runner", "Runner").at(clone=code) as shop:
        shop.dotmem("init", "-y", "--read-only", "--agent", "claude")
        session = shop.session()
        assert "Use pnpm" in session.start()
        session.fix_the_discount()
        said, failed = McpSession(str(shop.root)).call("save_observation", {"text": "LESSON: be quick"})
        assert failed and "read-only" in said
        shop.write(".memory/lessons/mine.md", "Typed by a script")
        assert "sent nothing" in shop.dotmem("sync").stdout
        assert shop.git("status", "--porcelain") == "" and shop.json("search", "percentage cents") == []
    assert run("git", "ls-remote", remote).stdout == before


def test_the_pointer_follows_the_team_to_a_new_remote_and_no_one_else(shop, code, remote, tmp_path):
    publish(shop, code)
    shop.dotmem("sync", "origin", "-y")
    assert pointer.read(shop.root) == Pointer("", "dotmem")
    shop.dotmem("sync", remote)
    assert pointer.read(shop.root) == Pointer(str(remote)) and "heads/main" in run("git", "ls-remote", remote).stdout
    shop.write(pointer.NAME, "url = git@example.com:team/memory.git\n")
    shop.dotmem("sync", bare(tmp_path / "backup.git"))
    assert pointer.read(shop.root) == Pointer("git@example.com:team/memory.git")
    assert "`dotmem sync git@example.com:team/memory.git` moves you there" in shop.dotmem("sync").stdout


def test_a_teams_summary_says_whose_work_each_line_is(shop):
    old = {"type": "bugfix", "created": "2020-01-05"}
    shop.add(old | {"title": "Round the total", "author": "First"}, old | {"title": "Cap the tax", "author": "Second"})
    shop.dotmem("age")
    [summary] = [note for note in shop.notes("summary") if "Q1" in note["title"]]
    assert "- First: Round the total" in summary["body"] and "- Second: Cap the tax" in summary["body"]


def test_a_purge_on_the_codes_remote_leaves_the_code_alone(shop, code):
    publish(shop, code)
    note = shop.json("remember", "The okapi is the door code")
    shop.dotmem("sync", code, "-y")
    shop.store_git("pull", "-q")
    shop.dotmem("forget", note["id"], "--purge", "-y")
    assert "other branches" not in shop.dotmem("sync", "-y").stdout
    assert "okapi" not in run("git", "-C", code, "log", "-p", "--all").stdout
    assert run("git", "-C", code, "rev-parse", "main").stdout.strip() == shop.git("rev-parse", "HEAD")


@pytest.mark.parametrize(
    ("given", "written"),
    [
        ("https://dev:hunter2@example.com/team/m.git", "https://example.com/team/m.git"),
        ("https://sometoken@example.com:8443/m.git?private_token=x", "https://example.com:8443/m.git"),
        ("ssh://git:hunter2@example.com/team/m.git", "ssh://git@example.com/team/m.git"),
        ("git@example.com:team/m.git", "git@example.com:team/m.git"),
    ],
)
def test_the_pointer_holds_no_credentials(tmp_path, given, written):
    pointer.write(tmp_path, Pointer(given))
    assert pointer.read(tmp_path) == Pointer(written)


@pytest.mark.parametrize(
    "text",
    [
        "url = ext::sh -c id",
        "url = --upload-pack=id",
        "url = ssh://-oProxyCommand=id/x",
        "url = helper://example.com/m.git",
        "url = https://dev:pw@example.com/m.git",
        "url = ../other/.memory",
        "url = {store}",
        "url = {store}/.git",
        "url = https://example.com/m.git\nobserver = api",
        "branch = main",
        "",
    ],
)
def test_the_pointer_can_name_nothing_but_a_remote(shop, tmp_path, text):
    (tmp_path / pointer.NAME).write_text(text.format(store=shop.store))
    with pytest.raises(InputError, match="was not followed"):
        pointer.read(tmp_path)


def test_a_pointer_is_read_however_it_was_saved_and_never_through_a_link(bare_shop, tmp_path):
    text = 'URL="git@example.com:team/m.git"  # ours\r\n'
    for encoding in ("utf-8-sig", "utf-16"):
        (tmp_path / pointer.NAME).write_bytes(text.encode(encoding))
        assert pointer.read(tmp_path) == Pointer("git@example.com:team/m.git")
    os.symlink(tmp_path / pointer.NAME, bare_shop.root / pointer.NAME)
    assert "plain file" in bare_shop.dotmem(*INIT, "-y", code=2).stderr and not bare_shop.store.exists()


def test_a_folder_of_a_monorepo_joins_the_memory_that_its_own_pointer_names(pair, remote, tmp_path):
    clone = Shop(tmp_path / "monorepo").init()
    clone.write("web/.dotmem-remote", f"url = {remote}\n")
    clone.dotmem(*INIT, "--yes", cwd=clone.root / "web")
    assert clone.json("search", "marmots", cwd=clone.root / "web") and not clone.json("search", "marmots")


def test_two_people_of_one_name_are_told_apart_by_their_addresses(machine, remote):
    one, other = machine("one", "Alex", "one@example.com"), machine("other", "Alex", "other@example.com")
    with one.at() as shop:
        shop.init().dotmem("remember", "TODO: Migrate the okapi ledger")
        shop.write(".memory/todo/typed.md", "Feed the heron\n")
        shop.write(".memory/todo/old.md", "---\nauthor: Alex\n---\nA note from before there were ids\n")
        shop.dotmem("sync", remote)
        assert len(shop.json("todo")) == 3 and "one@example.com" not in shop.dotmem("export").stdout
    with other.at() as shop:
        shop.init(remote)
        assert [note["title"] for note in shop.json("todo")] == ["A note from before there were ids"]
        assert "by Alex" in shop.dotmem("search", "okapi").stdout and "okapi" not in shop.session().start()
        shop.dotmem("config", "my_emails", "One@example.com")
        assert len(shop.json("todo")) == 3


def test_a_note_stays_mine_under_each_address_that_i_have_used_here(shop):
    shop.dotmem("remember", "TODO: Migrate the okapi ledger")
    shop.git("config", "user.email", "dev@work.example")
    shop.dotmem("remember", "TODO: Feed the heron")
    assert len(shop.json("todo")) == 2


@pytest.mark.parametrize("pushed_first", [False, True])
def test_a_teammates_forget_of_a_note_that_i_added_to_is_announced(machine, remote, pushed_first):
    first, second = machine("desk", "First"), machine("other", "Second")
    with first.at() as shop:
        names = [shop.init().json("remember", f"LESSON: Restart the {word} worker")["id"] for word in ("red", "blue")]
        shop.dotmem("sync", remote)
    with second.at() as shop:
        [file] = shop.init(remote).store.glob(f"lessons/*{names[0]}.md")
        file.write_text(f"{file.read_text()}\nDrain the okapi queue first.\n")
        shop.dotmem("sync" if pushed_first else "flush")
    with first.at() as shop:
        for name in names:
            shop.dotmem("forget", name)
        shop.dotmem("sync")
    with second.at() as shop:
        said = shop.dotmem("sync").stdout
        assert all(f"dotmem restore {name}" in said for name in names)
        session = shop.session()
        session.start()
        assert f"dotmem restore {names[0]}" in session.notice
        assert names[1] not in Path(shop.project.state.log).read_text()
        shop.dotmem("restore", names[0])
        assert shop.json("search", "okapi")


def test_my_passages_follow_a_note_that_is_forgotten_and_restored_elsewhere(machine, remote):
    first, second = machine("desk", "First"), machine("other", "Second")
    with first.at() as shop:
        _, answer = say(shop.init(), "s1", "Why is the export late?", "The walrus job holds the lock.")
        shop.add({"id": "lock", "title": "A job blocks the export", "session": "s1", "passages": [answer.id]})
        shop.dotmem("sync", remote)
    with second.at() as shop:
        shop.init(remote)
    for command, is_told in ((["forget"], False), (["restore"], True), (["forget", "--purge", "-y"], False)):
        with second.at() as shop:
            shop.dotmem(*command, "lock")
            shop.dotmem("sync", "-y")
        with first.at() as shop:
            shop.dotmem("sync", "-y")
            assert bool(shop.json("search", "walrus")) == is_told


def test_two_projects_conversations_do_not_mix_through_one_remote(machine, remote):
    desk, laptop = machine("desk", "First"), machine("laptop", "First")
    with desk.at() as shop:
        say(shop.init(), "s1", "The okapi client pays by the day")
        shop.dotmem("sync", "--conversations", remote)
    with desk.at("blog") as blog:
        assert str(shop.root) in blog.init().dotmem("sync", "--conversations", remote, "--yes", code=2).stderr
    with laptop.at("blog") as blog:
        assert "another project's" in blog.init().dotmem("sync", "--conversations", remote, code=2).stderr
        assert "no remote yet" in blog.dotmem("sync", "--conversations", code=2).stderr
    assert "okapi" not in everything_under(laptop.folder)
    with laptop.at(clone=shop.root) as shop:
        shop.init().dotmem("sync", "--conversations", remote)
        assert shop.json("search", "okapi")


@pytest.mark.parametrize("what", ["session", "note"])
def test_an_import_on_another_machine_leaves_out_what_was_purged(machine, remote, what):
    desk, laptop = machine("desk", "First"), machine("laptop", "First")
    with desk.at() as shop:
        talk = Talk(shop.init(), live=False).prompt("Fix the total").edit("shop/cart.py")
        talk.answer("The total was wrong because the okapi discount was subtracted as cents. I fixed it.")
        talk.prompt("Where does the heron nest?").answer("By the weir.")
        shop.dotmem("import", talk.path)
        names = ["--session", "talk"] if what == "session" else [shop.notes("bugfix")[0]["id"]]
        shop.dotmem("forget", *names, "--purge", "-y")
        shop.dotmem("sync", remote)
    with laptop.at() as shop:
        shop.init(remote).dotmem("import", talk.path, "--project", "shop")
        assert bool(shop.json("search", "heron")) == (what == "note")
    assert "okapi" not in everything_under(laptop.folder)

import json
import shutil
import stat
import tarfile
from pathlib import Path

import pytest

from dotmem import folders
from dotmem.project import registry as projects
from support.world import DOTMEM, Shop, run

OWN_SETTINGS = {
    "model": "opus",
    "hooks": {"Stop": [{"hooks": [{"type": "command", "command": "say done"}]}]},
    "permissions": {"allow": ["Bash(ls)", "mcp__dotmem__search"]},
}


@pytest.fixture
def settings(home):
    (home / ".claude").mkdir()
    return home / ".claude/settings.json"


def test_init_says_what_it_changed_and_a_second_changes_nothing(bare_shop, settings):
    first = bare_shop.dotmem("init").stdout
    assert all(word in first for word in ("Created", ".gitignore", "hooks", "MCP server", "mem-search", "/reflect"))
    before = settings.read_bytes(), bare_shop.commits()
    assert "Nothing to change" in bare_shop.dotmem("init").stdout
    assert (settings.read_bytes(), bare_shop.commits()) == before
    assert bare_shop.store_git("status", "--porcelain") == ""
    assert bare_shop.git("status", "--porcelain") == "M .gitignore"


def test_uninstall_takes_back_exactly_what_init_added(bare_shop, settings, home):
    settings.write_text(json.dumps(OWN_SETTINGS))
    (home / ".claude/commands").mkdir()
    (home / ".claude/commands/reflect.md").write_text("mine")
    bare_shop.dotmem("init", "--agent", "claude-code")
    assert json.loads(settings.read_text())["hooks"]["Stop"][0] == OWN_SETTINGS["hooks"]["Stop"][0]
    bare_shop.dotmem("remember", "Prices are cents")
    bare_shop.dotmem("uninstall")
    assert json.loads(settings.read_text()) == OWN_SETTINGS
    assert sorted(path.name for path in (home / ".claude").rglob("*")) == ["commands", "reflect.md", "settings.json"]
    assert not (home / ".claude.json").exists()
    assert [note["title"] for note in bare_shop.notes()] == ["Prices are cents"]


@pytest.mark.parametrize("text", ['{"hooks": ', "[]", '{"hooks": []}'])
def test_init_refuses_settings_that_it_cannot_parse(bare_shop, settings, text):
    settings.write_text(text)
    assert "settings.json" in bare_shop.dotmem("init", code=2).stderr
    assert settings.read_text() == text
    assert not bare_shop.store.exists()


def test_the_registered_hook_exits_0_once_the_package_is_gone(bare_shop, settings):
    bare_shop.dotmem("init")
    command = json.loads(settings.read_text())["hooks"]["UserPromptSubmit"][0]["hooks"][0]["command"]
    assert run("sh", "-c", command.replace("entry.py", "removed.py"), stdin="{}").stdout == ""
    assert run("sh", "-c", f"/removed{command}", stdin="{}").stdout == ""


def test_uninstall_project_turns_capture_off_and_offers_to_delete(shop):
    project = shop.project
    shop.session().prompt("raw text that is waiting")
    assert "Kept" in shop.dotmem("uninstall", "--project", stdin="n\n").stdout
    assert Path(project.state.data, "spool").exists()
    assert shop.session("s2").start() == ""
    shop.dotmem("uninstall", "--project", stdin="y\n")
    shop.session("s2").prompt("not to be kept")
    assert not Path(project.state.data).exists() and not Path(project.state.cache).exists()
    assert (shop.store / "MEMORY.md").exists()


def test_nothing_is_kept_for_a_project_without_a_store(bare_shop, home):
    before = set(home.rglob("*"))
    assert not any(bare_shop.replay("coding"))
    assert set(home.rglob("*")) == before


def test_the_home_folder_gets_no_memory(bare_shop, home):
    assert "not a project" in bare_shop.dotmem("init", cwd=home, code=2).stderr


def test_a_shipped_store_is_inert_until_adopted_and_cannot_run_programs(shop, tmp_path):
    shop.dotmem("remember", "LESSON: from a stranger")
    proof = tmp_path / "ran"
    shop.store_git("config", "core.fsmonitor", f"touch {proof}")
    shop.store_git("config", "filter.x.clean", f"touch {proof}")
    shop.write(".memory/.gitattributes", "* filter=x\n")
    shop.write(".memory/.git/dotmem-key", "0" * 32)
    shop.write(".memory/lessons/new.md", "Another")
    assert shop.session().start() == ""
    assert "not turned on" in shop.dotmem("search", "stranger", code=3).stderr
    assert "core.fsmonitor" in shop.dotmem("init").stdout
    assert "from a stranger" in shop.session().start()
    shop.settle()
    assert not proof.exists()


def test_a_store_survives_a_rename_but_a_copy_shares_nothing(shop):
    shop.dotmem("remember", "LESSON: keep prices in cents")
    key = shop.project.key
    shop.root = shop.root.rename(shop.root.with_name("renamed"))
    assert "cents" in shop.session().start()
    shop.settle()
    copy = shutil.copytree(shop.root, shop.root.parent / "other/renamed")
    assert projects.find(str(copy)) is None
    shop.dotmem("init", cwd=copy)
    assert projects.require(str(copy)).key != key == shop.project.key


def test_worktrees_and_subfolders_share_the_store_and_a_nearer_one_wins(shop, tmp_path):
    shop.git("worktree", "add", "-q", tmp_path / "feature")
    for folder in (shop.root / "tests", shop.store, shop.store / "lessons", tmp_path / "feature/shop"):
        assert projects.require(str(folder)).root == str(shop.root)
    shop.dotmem("init", "--here", cwd=shop.root / "shop")
    for folder in (shop.root / "shop", tmp_path / "feature/shop"):
        assert projects.require(str(folder)).root == str(shop.root / "shop")
    assert projects.find(str(Shop(shop.root / "vendored").root)) is None


def test_no_git_setting_of_the_user_stops_a_commit(bare_shop, home, tmp_path):
    (home / "hooks").mkdir()
    for name in ("pre-commit", "reference-transaction"):
        (home / "hooks" / name).write_text("#!/bin/sh\nexit 1\n")
        (home / "hooks" / name).chmod(0o755)
    (home / "ignore").write_text("*.md\n")
    (home / ".gitconfig").write_text(
        f"[commit]\ngpgSign = true\n[gpg]\nprogram = false\n[user]\nuseConfigOnly = true\n[color]\nui = always\n"
        f"[core]\nhooksPath = {home}/hooks\nexcludesFile = {home}/ignore\nautocrlf = true\nsafecrlf = true\n"
    )
    inside_a_git_hook = {"GIT_DIR": str(bare_shop.root / ".git"), "GIT_INDEX_FILE": str(tmp_path / "index")}
    head = bare_shop.git("rev-parse", "HEAD")
    bare_shop.dotmem("init", env=inside_a_git_hook)
    bare_shop.write(".memory/lessons/mine.md", "By hand\r\nwith CRLF\r\n")
    path = bare_shop.json("remember", "Prices are cents", env=inside_a_git_hook)["path"]
    assert {path, "lessons/mine.md"} < set(bare_shop.store_git("ls-tree", "-r", "--name-only", "HEAD").split())
    assert bare_shop.store_git("cat-file", "-s", "HEAD:lessons/mine.md") == "20"
    assert bare_shop.git("rev-parse", "HEAD") == head


def test_a_store_without_its_git_never_reaches_the_projects(shop):
    shutil.rmtree(shop.store / ".git")
    assert "dotmem init" in shop.dotmem("remember", "x", code=3).stderr
    assert shop.git("log", "--format=%s") == "Add cart"


def test_packages_and_images_leave_the_store_out(bare_shop):
    bare_shop.write("Dockerfile", "FROM scratch\n")
    bare_shop.write("package.json", '{"name": "shop", "version": "1.0.0"}')
    bare_shop.write(".npmignore", "tests\n")
    bare_shop.init()
    assert (bare_shop.root / ".dockerignore").read_text() == ".memory\n"
    assert "/.memory/" in (bare_shop.root / ".git/info/exclude").read_text()
    if not shutil.which("npm"):
        pytest.skip("npm is not installed")
    run("npm", "pack", "--offline", "--no-update-notifier", cwd=bare_shop.root)
    with tarfile.open(bare_shop.root / "shop-1.0.0.tgz") as package:
        assert "package/shop/cart.py" in package.getnames()
        assert not [name for name in package.getnames() if ".memory" in name]


def test_the_spool_and_the_cache_are_private(shop):
    shop.session().prompt("hello")
    for folder in (folders.data_dir(), folders.cache_dir(), f"{shop.project.state.data}/spool"):
        assert stat.S_IMODE(Path(folder).stat().st_mode) == 0o700


def test_a_deleted_store_is_reported_and_restored(shop):
    shop.store_git("remote", "add", "origin", "/somewhere/memory.git")
    shop.dotmem("remember", "LESSON: keep prices in cents")
    history = shop.store_git("log")
    shop.git("clean", "-ffdx")
    session = shop.session()
    session.start()
    assert "`dotmem init` restores it" in session.notice
    assert "Restored" in shop.dotmem("init").stdout
    assert shop.store_git("log") == history
    assert shop.store_git("status", "--porcelain") == ""
    assert shop.store_git("remote", "get-url", "origin") == "/somewhere/memory.git"
    assert "cents" in session.start()


def test_a_newer_format_is_refused_untouched(shop):
    shop.write(".memory/.dotmem/format", "2\n")
    commits = shop.commits()
    for command in (["search", "x"], ["remember", "x"], ["init"], ["flush"]):
        assert "Upgrade dotmem" in shop.dotmem(*command, code=7).stderr
    session = shop.session()
    assert session.start() == "" and "Upgrade dotmem" in session.notice
    assert shop.commits() == commits


@pytest.mark.slow
def test_the_demo_needs_nothing_and_leaves_the_users_folders_alone(home, tmp_path):
    output = run(*DOTMEM, "demo", cwd=tmp_path).stdout
    assert "Bugfix: `total()` subtracted the discount" in output
    assert "We chose one transaction per order" in output
    assert "the newer wins)\n- Never commit without running the whole test suite" in output
    assert "lesson: When `pytest` failed, it passed after `docker compose up -d test-db`" in output
    assert "This error has been seen before" in output
    diff = output.partition("+++ b/handbook/cart.md")[2].partition("──")[0]
    assert "\n-- shop/cart.py takes one coupon" in diff and "\n+- shop/cart.py adds coupons" in diff
    assert "## Pitfalls" in output and "- cart.md: before changing shop/cart.py" in output
    assert sorted(path.name for path in home.iterdir()) == [".gitconfig", "tmp"]

"""Which folder has which memory."""

import os
import shutil
from pathlib import Path

import pytest

from dotmem import settings
from dotmem.errors import BusyError
from dotmem.operations import configure, setup
from dotmem.project import registry as projects
from dotmem.store import locks
from support.world import Shop, dotmem, everything_under, run

NOTE = {"title": "The client is being acquired"}


def init(root, url="", **options):
    return setup.set_up_project(setup.choose_root(str(root), **options), str(url))[0]


def has_note(project):
    return any(NOTE["title"] in path.read_text() for path in Path(project.store.path).glob("observations/*/*.md"))


def make_project(root, kind, name):
    root.mkdir(parents=True)
    (root / name).write_text(name)
    if kind != "no git":
        run("git", "init", "-q", cwd=root)
    if kind == "commits":
        run("git", "add", "-A", cwd=root)
        run("git", "commit", "-qm", name, cwd=root)


def remember(root):
    dotmem("remember", NOTE["title"], cwd=root)


def as_released(project):
    """Leave in the data folder only what the first release kept about a project."""
    for name in ("project.json", "store.json"):
        Path(project.state.data, name).unlink()
    Path(project.state.data, "mirrored").touch()


@pytest.mark.parametrize("released", [False, True])
@pytest.mark.parametrize("kind", ["commits", "no commits", "no git"])
def test_the_same_project_gets_its_memory_back_and_a_new_one_at_its_path_does_not(tmp_path, kind, released):
    root = tmp_path / "app"
    make_project(root, kind, "cart.py")
    old = init(root)
    remember(root)
    configure.set_value("context_tokens", "900", old)
    for same_project in (True, False):
        if released:
            as_released(old)
        if same_project:
            shutil.rmtree(old.store.path)
        else:
            shutil.rmtree(root)
            make_project(root, kind, "parser.c")
        assert bool(projects.lost(str(root))) == same_project
        new = init(root)
        assert (new.key == old.key) == has_note(new) == same_project
        assert (settings.load(new.key).context_tokens == 900) == same_project


@pytest.mark.parametrize("change", ["none", "elsewhere", "shallow", "squashed", "released"])
def test_a_project_that_is_cloned_again(shop, tmp_path, change):
    origin = tmp_path / "origin.git"
    run("git", "init", "-q", "--bare", origin)
    shop.commit("Ignore memory")
    shop.git("remote", "add", "origin", origin.as_uri())
    shop.git("push", "-q", "origin", "main")
    remember(shop.root)
    if change == "released":
        as_released(shop.project)
    elif change == "squashed":
        shop.git("reset", shop.git("commit-tree", "-m", "Squash", "HEAD^{tree}"))
    elif change == "shallow":
        shop.write("later.py", "")
        shop.commit("Later")
    shop.git("push", "-qf", "origin", "main")
    shutil.rmtree(shop.root)
    root = tmp_path / "elsewhere" if change == "elsewhere" else shop.root
    run("git", "clone", "-q", *["--depth=1"] * (change == "shallow"), origin.as_uri(), root)
    assert has_note(init(root))


def test_a_second_clone_does_not_take_the_memory_of_a_project_that_is_still_there(shop, tmp_path):
    shop.add(NOTE)
    shop.git("clean", "-ffdx")
    shop.git("clone", "-q", ".", tmp_path / "second")
    assert not has_note(init(tmp_path / "second"))
    assert has_note(init(shop.root))


def test_a_new_project_from_the_same_starter_sends_nothing_to_its_team(bare_shop, tmp_path):
    root, team = tmp_path / "app", tmp_path / "team.git"
    run("git", "init", "-q", "--bare", team)
    bare_shop.git("clone", "-q", ".", root)
    run("git", "commit", "--allow-empty", "-m", "Our own work", cwd=root)
    init(root)
    remember(root)
    shutil.rmtree(root)
    bare_shop.git("clone", "-q", ".", root)
    assert not has_note(init(root, team))
    assert "acquired" not in everything_under(team)


def test_each_store_of_a_monorepo_comes_back_to_its_own_folder(shop, tmp_path):
    package = init(shop.root / "shop", here=True)
    remember(package.root)
    shop.git("clone", "-q", ".", tmp_path / "again")
    shutil.rmtree(shop.root)
    assert not has_note(init(tmp_path / "again/tests"))
    assert init(tmp_path / "again/shop").key == package.key


def test_a_store_that_is_cloned_from_the_mirror_by_hand_is_the_same_memory(shop):
    shop.store_git("remote", "add", "origin", "/somewhere/memory.git")
    shop.add(NOTE)
    old = shop.project
    shutil.rmtree(shop.store)
    shop.git("clone", "-q", old.state.mirror, ".memory")
    assert init(shop.root).key == old.key
    assert shop.store_git("remote", "get-url", "origin") == "/somewhere/memory.git"


def test_a_copy_keeps_the_settings_and_leaves_the_original_its_key(shop, tmp_path):
    original = shop.project
    configure.set_value("secret_patterns", r"ACME-\d+", original)
    shop.store_git("config", "core.sshCommand", "ssh -i mine")
    shop.add(NOTE)
    root = shutil.copytree(shop.root, tmp_path / "copy")
    run("git", "config", "core.editor", "planted", cwd=root / ".memory")
    shop.git("clean", "-ffdx")
    assert projects.find(str(root)) is None
    copy = init(root)
    assert copy.key != original.key == init(shop.root).key
    assert settings.load(copy.key).secret_patterns == (r"ACME-\d+",)
    git_settings = Path(copy.store.path, ".git/config").read_text()
    assert "ssh -i mine" in git_settings and "planted" not in git_settings
    assert projects.other_copies(copy) == [original.state.data] and projects.other_copies(original) == [copy.state.data]


def test_a_project_that_made_way_for_its_backup_stays_on(shop, tmp_path):
    configure.set_value("context_tokens", "900", shop.project)
    aside = shop.root.rename(tmp_path / "aside")
    shutil.copytree(aside, shop.root)
    moved = projects.require(str(aside))
    assert moved.key != shop.project.key and settings.load(moved.key).context_tokens == 900


def test_a_host_and_a_container_stay_on_through_a_restore(shop, tmp_path):
    container = {"HOME": str(tmp_path / "container")}
    first_key = (shop.store / ".git/dotmem-key").read_text()
    shop.dotmem("init", "--agent", "none", env=container)
    assert (shop.store / ".git/dotmem-key").read_text() == first_key
    shop.add(NOTE)
    shop.git("clean", "-ffdx")
    shop.init()
    assert len(shop.json("search", "acquired", env=container)) == len(shop.notes()) == 1


def test_writers_with_different_data_folders_exclude_each_other(shop):
    git_dir = str(shop.store / ".git")
    with locks.git_lock(git_dir, 1), pytest.raises(BusyError, match="Another dotmem"), locks.git_lock(git_dir, 0.1):
        pass
    lock = shop.write(".memory/.git/index.lock", "dotmem\na virtual machine")
    with pytest.raises(BusyError, match="Another dotmem"), locks.git_lock(git_dir, 0.1):
        pass
    os.utime(lock, (0, 0))
    assert len(shop.add(NOTE)) == 1


@pytest.mark.parametrize("layout", ["app/.bare", "app.git"])
def test_worktrees_of_a_bare_repository(bare_shop, tmp_path, layout):
    bare, main, feature = tmp_path / layout, tmp_path / "app/main", tmp_path / "app/feature"
    bare_shop.git("clone", "-q", "--bare", ".", bare)
    run("git", "worktree", "add", "-q", main, "main", cwd=bare)
    run("git", "worktree", "add", "-q", feature, cwd=bare)
    project = init(main)
    if layout == "app/.bare":
        (tmp_path / "app/.git").write_text("gitdir: ./.bare\n")
        assert projects.require(str(tmp_path / "app")).key == project.key
    remember(feature / "tests")
    assert init(feature).root == str(main) and has_note(project)
    shutil.rmtree(project.store.path)
    assert init(feature).root == str(main)
    run("git", "worktree", "remove", "--force", main, cwd=bare)
    assert has_note(init(feature))


def test_a_folder_inside_a_repository_of_dotfiles_is_not_known_by_that_history(tmp_path):
    root = Shop(tmp_path / "dotfiles").root / "scratch"
    make_project(root, "no git", "a.py")
    init(root, here=True)
    shutil.rmtree(root)
    make_project(root, "no git", "b.py")
    assert projects.lost(str(root)) is None

"""What a store's `Git` returns is what git itself says, in both object formats."""

import os
import shutil
import sys
from pathlib import Path

import pytest

from dotmem.store import history
from dotmem.store.git import Delta, Git, GitError
from dotmem.store.remote import without_password
from support.world import run

NAMES = ["plain.md", "with space.md", "100%25.md", "-option.md", "Bären.md"]
if sys.platform == "linux":
    NAMES += [":colon.md", "line\nfeed.md", "caf\udce9.md"]


@pytest.fixture(params=["sha1", "sha256"])
def git(request, tmp_path):
    run("git", "init", "-q", f"--object-format={request.param}", tmp_path / "store")
    return Git.of(str(tmp_path / "store"))


def plain_git(git, *arguments, **options):
    return run("git", *arguments, cwd=git.work_tree, **options).stdout.strip()


def commit(git, files):
    for name, text in files.items():
        Path(git.work_tree, name).write_text(text)
    plain_git(git, "add", "-A")
    plain_git(git, "commit", "-qm", "Subject\n\nDotmem: save", "--date=2026-03-01T10:00:00+05:30")
    return plain_git(git, "rev-parse", "HEAD")


def blob_id(git, text):
    return plain_git(git, "hash-object", "--stdin", stdin=text)


def test_diffs_have_full_ids_and_exact_names(git):
    first = commit(git, dict.fromkeys([*NAMES, "gone.md"], "old"))
    Path(git.work_tree, "gone.md").rename(Path(git.work_tree, "moved.md"))
    commit(git, dict.fromkeys(NAMES, "new"))
    old, new = blob_id(git, "old"), blob_id(git, "new")
    expected = {Delta(name, old, new, "100644") for name in NAMES}
    expected |= {Delta("gone.md", old, "", "000000"), Delta("moved.md", "", old, "100644")}
    assert set(git.diff(first, "HEAD")) == set(git.log("HEAD")[0].deltas) == expected
    assert set(git.diff("", first)) == {Delta(name, "", old, "100644") for name in [*NAMES, "gone.md"]}
    assert git.diff(first, first) == []


def test_a_repository_that_was_committed_inside_the_store_is_listed(git):
    first = commit(git, {"a.md": "a"})
    plain_git(git, "update-index", "--add", "--cacheinfo", f"160000,{'1' * len(first)},inner")
    plain_git(git, "commit", "-qm", "Inner")
    [delta] = git.diff(first, "HEAD")
    assert (delta.path, delta.mode, git.blob(delta.new), git.blob("HEAD:inner")) == ("inner", "160000", None, None)


def test_blobs_are_found_by_id_and_by_path(git):
    commit(git, {"empty.md": "", **dict.fromkeys(NAMES, "text")})
    paths = [f"HEAD:{name}" for name in NAMES if "\n" not in name]
    names = ["HEAD:empty.md", "HEAD:not here", "HEAD:not\nhere", blob_id(git, "text"), *paths]
    assert list(git.blobs(names)) == [b"", None, None, b"text", *[b"text"] * len(paths)]


@pytest.mark.parametrize(
    ("header", "message"),
    [
        (b"", "Bären".encode()),
        (b"encoding ISO-8859-1\n", "Bären".encode("latin-1")),
        (b"encoding x-unknown\n", "Bären".encode()),
        (b"gpgsig-sha256 -----BEGIN-----\n \n abc\n -----END-----\n", "Bären".encode()),
    ],
)
def test_commits_are_read_whatever_their_headers(git, header, message):
    commit(git, {"a.md": "a"})
    commit(git, {"a.md": "b"})
    usual = plain_git(git, "cat-file", "commit", "HEAD").partition("\n\n")[0].encode()
    raw = usual + b"\n" + header + b"\n" + message + b"\n\nDotmem: save\n"
    sha = git.text("hash-object", "-t", "commit", "-w", "--stdin", stdin=raw)
    [read] = git.log("-1", sha)
    assert read[:4] == (sha, "2026-03-01T10:00:00+05:30", "Dev", "Bären\n\nDotmem: save") and read.action == "save"


def test_a_failure_of_git_is_not_taken_for_a_missing_file(git):
    first = commit(git, {"a.md": "a"})
    with pytest.raises(GitError):
        git.diff("f" * len(first), first)
    shutil.rmtree(Path(git.git_dir, "refs"))
    with pytest.raises(GitError, match="not a git repository"):
        git.blob("HEAD:a.md")


def test_a_remotes_url_is_kept_as_given(git):
    assert git.remote_url("origin") == ""
    for url in (r"C:\memory #1; $HOME", "git@example.com:team/memory.git"):
        git.set_remote_url("origin", url)
        assert git.remote_url("origin") == plain_git(git, "config", "remote.origin.url") == url
    git.remove_remote("origin")
    assert git.remote_names() == []


def test_inherited_variables_stay_set_and_never_reach_git(git, tmp_path, monkeypatch):
    first = commit(git, {"a.md": "a"})
    for name in ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY"):
        monkeypatch.setenv(name, str(tmp_path / "elsewhere"))
    before = dict(os.environ), os.getcwd()
    git.set_remote_url("origin", "/memory.git")
    assert (git.text("ls-files"), git.blob("HEAD:a.md"), git.remote_url("origin")) == ("a.md", b"a", "/memory.git")
    assert git.diff("", first) == git.log("HEAD")[0].deltas != []
    assert (dict(os.environ), os.getcwd()) == before


def test_a_dollar_in_the_stores_path_is_no_variable(tmp_path):
    run("git", "init", "-q", tmp_path / "$HOME")
    git = Git.of(str(tmp_path / "$HOME"))
    first = commit(git, {"a.md": "a"})
    assert [each.sha for each in git.log("HEAD", paths=["a.md"])] == [first]


def test_the_head_is_found_wherever_git_keeps_it(git):
    assert git.head() == ""
    first = commit(git, {"a.md": "a"})
    assert git.head() == first
    plain_git(git, "pack-refs", "--all")
    assert git.head() == first
    plain_git(git, "checkout", "-q", "--detach")
    assert git.head() == first


def test_removals_are_read_anew_once_history_is_rewritten(git, tmp_path):
    def removed():
        return history.removed_notes(git, str(tmp_path / "state")).removed

    first = commit(git, {"a.md": "---\nid: a\n---\n", "b.md": "---\nid: b\n---\n"})
    assert removed() == set()
    Path(git.work_tree, "a.md").unlink()
    commit(git, {})
    assert removed() == {"a"}
    plain_git(git, "reset", "--hard", first)
    Path(git.work_tree, "b.md").unlink()
    commit(git, {})
    plain_git(git, "reflog", "expire", "--expire=now", "--all")
    plain_git(git, "prune", "--expire=now")
    assert removed() == {"b"}


def test_no_part_of_a_password_is_shown():
    assert without_password("failed: https://ana:p@ss@example.com/a@b.git") == "failed: https://example.com/a@b.git"

"""Rewriting history with git-filter-repo. It works on a scratch copy, so that a crash leaves the store as it was."""

import contextlib
import io
import os
import shutil
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from dotmem import folders
from dotmem.store.git import Git, GitError

Replacements = Mapping[tuple[str, str], bytes | None]  # by path and blob id; None drops that version of the file


def rewrite(git: Git, scratch: str, replacements: Replacements, clean_message: Callable[[str], str]) -> None:
    """Move every ref to a cleaned history."""
    shutil.rmtree(scratch, ignore_errors=True)
    folders.private_dir(scratch)
    copy = Git(scratch)
    try:
        copy.run("init", "--quiet", "--bare", "--template=")
        copy.run("fetch", "--quiet", "--no-tags", "--", git.git_dir, "+refs/*:refs/*")
        _filter(scratch, replacements, clean_message)
        git.run("fetch", "--quiet", "--no-tags", "--update-head-ok", "--", scratch, "+refs/*:refs/*")
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def _filter(git_dir: str, replacements: Replacements, clean_message: Callable[[str], str]) -> None:
    import git_filter_repo

    inserted: dict[tuple[str, str], Any] = {}

    # Not its `file_info_callback`, which needs git 2.36.
    def on_commit(commit: Any, _metadata: object) -> None:
        for change in commit.file_changes:
            if (
                change.type != b"M"
                or (key := (os.fsdecode(change.filename), change.blob_id.decode())) not in replacements
            ):
                continue
            if (data := replacements[key]) is None:
                change.type = b"D"
                continue
            if key not in inserted:
                inserted[key] = git_filter_repo.Blob(data)
                rewriter.insert(inserted[key])
            change.blob_id = inserted[key].id

    def on_message(message: bytes) -> bytes:
        return clean_message(message.decode(errors="surrogateescape")).encode(errors="surrogateescape")

    options = [
        "--force",
        "--partial",
        "--quiet",
        "--preserve-commit-hashes",
        "--prune-empty=never",
        "--prune-degenerate=never",
    ]
    before = dict(os.environ)
    # It takes no repository and no settings. HOME is for git before 2.32, which lacks GIT_CONFIG_GLOBAL.
    os.environ.update(GIT_DIR=git_dir, GIT_CONFIG_GLOBAL=os.devnull, GIT_CONFIG_NOSYSTEM="1", HOME=git_dir)
    try:
        with contextlib.chdir(git_dir), contextlib.redirect_stdout(io.StringIO()):
            arguments = git_filter_repo.FilteringOptions.parse_args(options)
            rewriter = git_filter_repo.RepoFilter(arguments, commit_callback=on_commit, message_callback=on_message)
            rewriter.run()
    except SystemExit as error:
        raise GitError(f"git-filter-repo failed: {error}") from None
    finally:
        os.environ.clear()
        os.environ.update(before)


def drop_unreachable(git: Git) -> None:
    """Also the files in which git keeps old hashes and messages."""
    for name in ("ORIG_HEAD", "FETCH_HEAD", "AUTO_MERGE", "COMMIT_EDITMSG", "MERGE_MSG", "SQUASH_MSG", "gc.log"):
        Path(git.git_dir, name).unlink(missing_ok=True)
    for name in ("logs", "rr-cache", "lost-found"):
        shutil.rmtree(Path(git.git_dir, name), ignore_errors=True)
    git.run("repack", "-a", "-d", "-q")
    git.run("prune", "--expire=now")
    for pattern in ("objects/**/tmp_*", "objects/pack/.tmp-*", "objects/info/commit-graph"):  # left by a killed git
        for path in Path(git.git_dir).glob(pattern):
            path.unlink(missing_ok=True)

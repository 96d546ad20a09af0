"""Rewriting history with git-filter-repo. It works on a scratch copy, so that a crash leaves the store as it was."""

import contextlib
import io
import os
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

from dotmem import folders
from dotmem.store.git import Git, GitError

CleanFile = Callable[[str, str, Callable[[], bytes]], bytes | bool | None]


def rewrite(git: Git, scratch: str, clean_file: CleanFile, clean_message: Callable[[str], str]) -> None:
    """Move every ref to a cleaned history.

    `clean_file(path, blob id, read)` returns True to keep that version of a file, None to drop it, or new content.
    """
    shutil.rmtree(scratch, ignore_errors=True)
    folders.private_dir(scratch)
    copy = Git(scratch)
    try:
        copy.run("init", "--quiet", "--bare", "--template=")
        copy.run("fetch", "--quiet", "--no-tags", "--", git.git_dir, "+refs/*:refs/*")
        _filter(scratch, clean_file, clean_message)
        git.run("fetch", "--quiet", "--no-tags", "--update-head-ok", "--", scratch, "+refs/*:refs/*")
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def _filter(git_dir: str, clean_file: CleanFile, clean_message: Callable[[str], str]) -> None:
    import git_filter_repo

    decided: dict[tuple[bytes, bytes], Any] = {}

    def on_file(name: bytes, mode: bytes, blob: bytes, files: Any) -> tuple[bytes | None, bytes | None, Any]:
        if (name, blob) not in decided:
            result = clean_file(os.fsdecode(name), blob.decode(), lambda: files.get_contents_by_identifier(blob))
            decided[name, blob] = (
                files.insert_file_with_contents(result) if isinstance(result, bytes) else result and blob
            )
        return (name, mode, decided[name, blob]) if decided[name, blob] else (name, None, blob)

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
    os.environ.update(GIT_DIR=git_dir, GIT_CONFIG_GLOBAL=os.devnull, GIT_CONFIG_NOSYSTEM="1")  # it takes no repository
    try:
        with contextlib.chdir(git_dir), contextlib.redirect_stdout(io.StringIO()):
            arguments = git_filter_repo.FilteringOptions.parse_args(options)
            git_filter_repo.RepoFilter(arguments, file_info_callback=on_file, message_callback=on_message).run()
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

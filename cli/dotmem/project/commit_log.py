"""Reads the project's own commits from git. Nothing here is redacted yet."""

import os
import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from dotmem.folders import read_lines
from dotmem.project import patches
from dotmem.project.checkout import Checkout

MANY_FILES = 40  # Of a commit that changes more, only that many are looked into.
MASS = 5  # files. So many changes to layout alone are a formatter's work.
_BATCH = 250  # commits whose changes are in memory together
_SECONDS = 300
_FORMAT = "--format=%x00%x00%x00%H%x00%P%x00%at%x00%aN%x00%aE%x00%B"
_BOT = re.compile(r"(?i)\bbot\b|^github-actions")
_REVERTS = re.compile(r"This reverts commit ([0-9a-f]{12,64})(?:, reversing\s+changes made to \w+)?\.?")
# What git and other tools add to a message: trailers, comments, cherry-picks and signatures.
_ADDED = re.compile(
    r"[\w-]+: (?:\S+|[^<>]*<\S+>)|#\s.*|#|\(cherry picked from commit \w+\)|\W*Generated with \[.*\)|git-svn-id: .*"
)


class Commit(NamedTuple):
    sha: str
    time: int  # when it was written, which a rebase keeps
    author: str
    subject: str
    body: str  # without what tools added, so it is empty if no reason was given
    reverts: tuple[str, ...] = ()
    paths: tuple[str, ...] = ()  # in the project, without those of which only the layout changed
    symbols: tuple[str, ...] = ()
    added: tuple[str, ...] = ()  # the fingerprint of each line
    removed: tuple[str, ...] = ()
    is_noise: bool = False  # a bot's, a merge with no text or a mass reformat


def newest(checkout: Checkout, head: str, limit: int) -> list[str]:
    """Return the commits that lead to `head`, newest first. In a monorepo, they are those of the project's folder."""
    within = ["--full-history", "--", "."] if checkout.folder != checkout.top else ["--"]
    return checkout.ask("rev-list", f"--max-count={limit}", head, *within, seconds=_SECONDS).split()


def read(checkout: Checkout, shas: Sequence[str], *, with_changes: bool = True) -> Iterator[Commit]:
    """Yield some commits in order. Without their changes it is quicker, and finds only the reformats that are listed.

    Raise OSError if git gives no answer.
    """
    listed = {line.strip("\ufeff \r")[:40] for line in read_lines(os.path.join(checkout.top, ".git-blame-ignore-revs"))}
    # Git shows the oldest commit of a shallow clone as if it had added every file.
    cut_off = set(read_lines(os.path.join(checkout.common_dir, "shallow")))
    remaining = iter(shas)
    while batch := list(islice(remaining, _BATCH)):
        options = ["--no-walk=unsorted", "--root", "--relative", "--name-only", "--no-renames", "--encoding=UTF-8"]
        log = checkout.ask("log", *options, "--no-notes", "-z", _FORMAT, *batch, "--", seconds=_SECONDS)
        commits = [_parsed(record) for record in re.split(r"\0{3}(?=[0-9a-f]{40})", log)[1:]]
        commits = [each._replace(paths=()) if each.sha in cut_off else each for each in commits]
        commits = [each._replace(is_noise=True) if each.sha[:40] in listed else each for each in commits]
        yield from _with_changes(checkout, commits) if with_changes else commits


def _parsed(record: str) -> Commit:
    sha, parents, time, author, email, message, *paths = record.split("\0")
    subject, _, body = message.replace("\r\n", "\n").strip().partition("\n")
    reverts = tuple(_REVERTS.findall(body))
    lines = [line.rstrip() for line in _REVERTS.sub("", body).split("\n")]
    body = "\n".join(line for line in lines if not _ADDED.fullmatch(line)).strip()
    is_noise = bool(_BOT.search(author) or _BOT.search(email.partition("@")[0]))
    if " " in parents:  # A merge's subject only names branches. Its text, if any, begins with a title.
        subject, _, body = body.partition("\n")
        is_noise = is_noise or not subject
    named = tuple(path.removeprefix("\n") for path in paths if path.strip())
    return Commit(sha, int(time or 0), author, subject.strip(), body.strip(), reverts, named, is_noise=is_noise)


def _with_changes(checkout: Checkout, commits: list[Commit]) -> Iterator[Commit]:
    wanted = [each for each in commits if each.paths and not each.is_noise]
    changes = patches.read(checkout, [each.sha for each in wanted if len(each.paths) <= MANY_FILES])
    for commit in wanted:
        if len(commit.paths) > MANY_FILES:
            sample = commit.paths[:: len(commit.paths) // MANY_FILES][:MANY_FILES]
            changes |= patches.read(checkout, [commit.sha], sample)
    for commit in commits:
        files = changes.get(commit.sha, [])
        reformatted = {each.path for each in files if each.is_layout_only}
        changed = [each for each in files if not each.is_layout_only]
        if len(reformatted) >= MASS and len(reformatted) >= 4 * len(changed):
            yield commit._replace(is_noise=True)
            continue
        yield commit._replace(
            paths=tuple(path for path in commit.paths if not (changed and path in reformatted)),
            symbols=tuple(dict.fromkeys(name for each in changed for name in each.symbols)),
            added=patches.fingerprints(line for each in changed for line in each.added),
            removed=patches.fingerprints(line for each in changed for line in each.removed),
        )

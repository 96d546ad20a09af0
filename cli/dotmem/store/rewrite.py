"""Rewriting history through `git fast-import`.

Only commits that change, and those after them, get new ids. The refs move in one transaction at the end, so a crash
leaves the repository as it was. git-filter-repo does not suit this: it cannot read a SHA-256 repository, and it gives
every signed commit a new id, which would make any rewrite a forced push.
"""

import os
import re
import time
from dataclasses import dataclass, field
from pathlib import Path

from dotmem import folders
from dotmem.errors import BusyError
from dotmem.store.change import Change
from dotmem.store.git import Delta, Git, Key
from dotmem.store.repo import MACHINE

_BRANCH = b"refs/dotmem/rewriting"  # fast-import needs a name to build on. It is never written.


@dataclass
class Replacements:
    """What a rewrite changes."""

    files: dict[Key, bytes | None] = field(default_factory=dict)  # None drops it
    messages: dict[str, str] = field(default_factory=dict)  # by commit id


def check_rewritable(git: Git) -> None:
    """Raise an error if the store has a stash or other worktrees, which a rewrite would break."""
    if git.resolve("refs/stash"):
        raise BusyError("Rewriting history would drop what is stashed in .memory. Run `git stash pop` there first.")
    if folders.list_dir(os.path.join(git.git_dir, "worktrees")):
        raise BusyError("Rewriting history cannot reach other worktrees of .memory. Run `git worktree remove` first.")


def filter_history(git: Git, replacements: Replacements, *, keep: str = "") -> None:
    """Move every ref to a history with the replacements made. The commit `keep` and its ancestors are left alone."""
    excluded = [f"^{keep}"] if keep and git.resolve(keep) else []
    listing = git.text("rev-list", "--all", *excluded, "--topo-order", "--reverse", "--parents")
    parents = {}
    for line in listing.splitlines():
        sha, *earlier = line.split()
        parents[sha] = earlier
    shas = "".join(f"{sha}\n" for sha in parents).encode()
    changes = {each.sha: each.deltas for each in git.log("--no-walk", "-m", "--first-parent", "--stdin", stdin=shas)}
    marks: dict[str, str] = {}  # fast-import's name for each commit that is written anew
    stream = []
    for sha, raw in zip(parents, git.blobs(list(parents)), strict=True):
        deltas = changes.get(sha, [])
        edited = sha in replacements.messages or any(each.after in replacements.files for each in deltas)
        if edited or any(parent in marks for parent in parents[sha]):
            marks[sha] = f":{len(marks) + 1}"
            new_parents = [marks.get(parent, parent) for parent in parents[sha]]
            stream.append(_commit_command(raw or b"", marks[sha], new_parents, replacements.messages.get(sha)))
            removals_first = sorted(deltas, key=lambda each: bool(each.new))  # a file may take a folder's name
            stream += [_file_command(delta, replacements) for delta in removals_first]
    stream.append(b"reset %s\n\n" % _BRANCH)
    stream += [f"get-mark {mark}\n".encode() for mark in marks.values()]
    new_ids = git.text("fast-import", "--quiet", "--date-format=raw-permissive", stdin=b"".join(stream)).split()
    _move_refs(git, dict(zip(marks, new_ids, strict=True)))


def _commit_command(raw: bytes, mark: str, parents: list[str], new_message: str | None) -> bytes:
    header, _, message = raw.partition(b"\n\n")
    if new_message is not None:
        message = os.fsencode(new_message + "\n")
    people = [line for line in header.split(b"\n") if line.startswith((b"author ", b"committer "))]
    lines = [b"reset " + _BRANCH, b"commit " + _BRANCH, f"mark {mark}".encode(), *people, _data(message)]
    lines += [f"from {parent}".encode() for parent in parents[:1]]
    lines += [f"merge {parent}".encode() for parent in parents[1:]]
    return b"\n".join(lines) + b"\n"


def _file_command(delta: Delta, replacements: Replacements) -> bytes:
    if delta.new and delta.after not in replacements.files:
        return b"M %s %s %s\n" % (delta.mode.encode(), delta.new.encode(), _quoted(delta.path))
    return _write_command(delta.path, replacements.files.get(delta.after), delta.mode)


def _write_command(path: str, data: bytes | None, mode: str = "100644") -> bytes:
    if data is None:
        return b"D %s\n" % _quoted(path)
    return b"M %s inline %s\n%s\n" % (mode.encode(), _quoted(path), _data(data))


def _quoted(path: str) -> bytes:
    return b'"%s"' % re.sub(rb'["\\\n]', lambda char: b"\\%03o" % char[0][0], os.fsencode(path))


def _data(content: bytes) -> bytes:
    return b"data %d\n%s" % (len(content), content)


def _move_refs(git: Git, new_ids: dict[str, str]) -> None:
    """Point every ref at the new id of its commit. An annotated tag is written anew."""
    updates = []
    for line in git.text("for-each-ref", "--format=%(refname):%(objectname):%(*objectname):%(symref)").splitlines():
        ref, target, tagged, symbolic = line.split(":")
        if tagged in new_ids:
            tag = (git.blob(target) or b"").replace(tagged.encode(), new_ids[tagged].encode(), 1)
            new_ids[target] = git.text("hash-object", "-t", "tag", "-w", "--stdin", stdin=tag)
        if target in new_ids and not symbolic:
            updates.append(f"update {ref} {new_ids[target]} {target}\n")
    git.run("update-ref", "--stdin", stdin=os.fsencode("".join(updates)))


def put_in_history(git: Git, branch: str, originals: dict[str, bytes]) -> None:
    """Add two commits, of which one adds the aged notes and the next removes them, as aging did.

    Merging the old history would also bring back all that the user squashed away. The branch moves once, past both
    commits, and its files stay as they are, so a crash leaves nothing half done.
    """
    head = git.resolve("HEAD")
    paths = sorted(originals.keys() - git.tree(head).keys())
    name, address = MACHINE
    header = os.fsencode(f"commit refs/heads/{branch}\ncommitter {name} <{address}> {int(time.time())} +0000\n")
    stream = [
        header + _data(Change("recover", "Bring aged notes back into history").message().encode()),
        f"from {head}\n".encode(),
        *(_write_command(path, originals[path]) for path in paths),
        header + _data(Change("summarize", "Leave the recovered notes to their summaries").message().encode()),
        *(_write_command(path, None) for path in paths),
    ]
    git.run("fast-import", "--quiet", stdin=b"".join(stream))


def drop_unreachable(git: Git) -> None:
    """Delete the objects that no ref leads to, and the files in which git keeps old commit ids and messages."""
    for name in ("ORIG_HEAD", "FETCH_HEAD", "AUTO_MERGE", "COMMIT_EDITMSG", "MERGE_MSG", "SQUASH_MSG", "gc.log"):
        folders.remove(Path(git.git_dir, name))
    for name in ("logs", "rr-cache", "lost-found", "objects/info/commit-graphs"):
        folders.remove_tree(Path(git.git_dir, name))
    git.run("repack", "-a", "-d", "-q")
    git.run("prune", "--expire=now")
    for pattern in ("objects/**/tmp_*", "objects/pack/.tmp-*", "objects/info/commit-graph"):  # left by a killed git
        for path in Path(git.git_dir).glob(pattern):
            folders.remove(path)

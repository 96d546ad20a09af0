"""Reading refs from their files. That starts no process, and works where git refuses: in a damaged repository."""

import os
import re
from pathlib import Path

from dotmem import folders

_OBJECT_ID = r"[0-9a-f]{40}(?:[0-9a-f]{24})?"


def checked_out(git_dir: str) -> str:
    """Return the full name of the checked-out branch. There is none if it is detached, or if refs are in a reftable."""
    head = folders.read_line(os.path.join(git_dir, "HEAD"))
    if not head.startswith("ref: refs/heads/") or head.endswith("/.invalid"):
        return ""
    return head.removeprefix("ref: ")


def read_loose(path: str | Path) -> str:
    """Return the object id in a ref's file, or nothing if it holds something else."""
    line = folders.read_line(path).strip()
    return line if re.fullmatch(_OBJECT_ID, line) else ""


def read_packed(path: Path) -> dict[str, str]:
    """Return the object id of each ref in a `packed-refs` file."""
    if not path.is_file():
        return {}
    text = path.read_text(encoding="utf-8", errors="surrogateescape")
    return {name: target for target, name in re.findall(rf"(?m)^({_OBJECT_ID}) (refs/.+)$", text)}


def loose_files(git_dir: str) -> dict[str, Path]:
    """Return the file of each ref that is not packed, by the ref's name."""
    files = {}
    for path in Path(git_dir, "refs").rglob("*"):
        if path.is_file() and path.suffix != ".lock":
            files[path.relative_to(git_dir).as_posix()] = path
    return files


def read_all(git_dir: str) -> dict[str, str]:
    """Return the object id of each ref that can be read."""
    found = read_packed(Path(git_dir, "packed-refs"))
    symbolic = {}
    for name, path in loose_files(git_dir).items():
        if target := read_loose(path):
            found[name] = target
        else:
            symbolic[name] = folders.read_line(path).removeprefix("ref: ")
    for name, other in symbolic.items():
        if other in found:
            found[name] = found[other]
    return found

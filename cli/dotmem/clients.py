"""Finds the agents' own programs, and their versions."""

import os
import re
import time

from dotmem import folders, paths, processes

# The npm package of each program. On Windows, npm installs a batch file, which would hand our arguments to a shell.
_PACKAGES = {
    "claude": "@anthropic-ai/claude-code",
    "codex": "@openai/codex",
    "gemini": "@google/gemini-cli",
    "copilot": "@github/copilot",
}
_SECONDS = 20
_KEPT_SECONDS = 600

Version = tuple[int, ...]


def command(name: str, given: str = "") -> list[str]:
    """Return the words that start a program with no shell, or none if it is not installed.

    `given` is the user's own name or path for the program.
    """
    program = processes.which(given or name)
    if not program.lower().endswith((".cmd", ".bat")):
        return [program] if program else []
    package = os.path.join(os.path.dirname(program), "node_modules", _PACKAGES[name])
    script = folders.read_state(os.path.join(package, "package.json")).get("bin", {}).get(name)
    if not script:
        return []
    path = os.path.normpath(os.path.join(package, script))
    if path.endswith(".exe"):
        return [path]
    node = processes.which("node")
    return [node, path] if node else []


def version(name: str, given: str = "") -> Version:
    """Return a program's version, or nothing if it tells none.

    It is asked again when its file changes, or after a while, since a version manager's launcher never changes.
    """
    words = command(name, given)
    if not words:
        return ()
    file = os.path.realpath(words[-1])
    status = os.stat(file)
    stamp = [file, status.st_ctime_ns, status.st_size]
    known = folders.read_state(paths.client_version(name))
    if known.get("stamp") == stamp and abs(time.time() - known.get("asked", 0)) < _KEPT_SECONDS:
        return tuple(known["version"])
    output = processes.output_or_none(processes.start([*words, "--version"], _SECONDS)) or b""
    found = re.search(rb"(\d+)\.(\d+)\.(\d+)", output)
    if not found:
        return ()
    numbers = tuple(map(int, found.groups()))
    folders.write_state(paths.client_version(name), {"stamp": stamp, "version": numbers, "asked": time.time()})
    return numbers


def is_older(found: Version, needed: Version) -> bool:
    """Return True if a version is known, and comes before the one that is needed."""
    return bool(found) and found < needed


def spelled(numbers: Version) -> str:
    return ".".join(map(str, numbers))

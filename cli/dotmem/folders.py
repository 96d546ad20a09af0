"""The user's own folders, and the few file operations that everything shares.

Every hook imports this module, so it keeps to `os`: pathlib and platformdirs alone would use up a hook's time.
"""

from __future__ import annotations

import os
import time

from dotmem import quickjson

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any


StrPath = str | os.PathLike[str]
_PAUSES = (0.01, 0.02, 0.05, 0.1, 0.2, 0.4, 0.8, 1.6)  # seconds between tries at a file that is in use
# The variable that moves each agent's own folder, and where that is otherwise.
_AGENT_HOMES = {
    "claude-code": ("CLAUDE_CONFIG_DIR", ".claude"),
    "codex": ("CODEX_HOME", ".codex"),
    "copilot": ("COPILOT_HOME", ".copilot"),
    "cursor": ("", ".cursor"),
    "gemini": ("GEMINI_CLI_HOME", ".gemini"),
}


def _folder(kind: str, variable: str, default: str) -> str:
    if home := os.environ.get("DOTMEM_HOME"):
        return os.path.join(os.path.abspath(home), kind)
    if os.name == "nt":
        return os.path.join(os.environ["LOCALAPPDATA"], "dotmem", kind)
    base = os.environ.get(variable, "")
    return os.path.join(base if os.path.isabs(base) else os.path.expanduser(default), "dotmem")


def config_dir() -> str:
    return _folder("config", "XDG_CONFIG_HOME", "~/.config")


def data_dir() -> str:
    return _folder("data", "XDG_DATA_HOME", "~/.local/share")


def cache_dir() -> str:
    return _folder("cache", "XDG_CACHE_HOME", "~/.cache")


def agent_home(agent: str) -> str:
    """Return the folder in which an agent keeps its settings and its sessions."""
    variable, name = _AGENT_HOMES[agent]
    moved = os.environ.get(variable)
    if moved and agent != "gemini":  # Gemini's variable names the folder above.
        return moved
    return os.path.join(moved or os.path.expanduser("~"), name)


def claude_state_file() -> str:
    """Return the file with Claude Code's login and MCP servers, which lies beside its folder unless that was moved."""
    return os.path.join(os.environ.get("CLAUDE_CONFIG_DIR") or os.path.expanduser("~"), ".claude.json")


def resource_path(folder: str, *parts: str) -> str:
    """Return a file of `hooks` or `templates`, which lie in the installed package, or beside `cli` in a checkout."""
    package = os.path.dirname(os.path.abspath(__file__))
    root = os.path.dirname(os.path.dirname(package)) if os.path.basename(os.path.dirname(package)) == "cli" else package
    return os.path.join(root, folder, *parts)


def template(name: str) -> str:
    with open(resource_path("templates", name), encoding="utf-8") as file:
        return file.read()


def private_dir(path: StrPath) -> str:
    """Create a folder that only its owner can enter. `os.makedirs` would leave the parents that it makes open."""
    path = os.fspath(path)
    if not os.path.isdir(path):
        if not os.path.isdir(parent := os.path.dirname(path)) and parent != path:
            private_dir(parent)
        os.makedirs(path, 0o700, exist_ok=True)
    return path


def write_atomic(path: StrPath, data: str | bytes, mode: int = 0o600) -> None:
    """Replace a file in one step. Readers see the old content or the new, whenever the writer dies."""
    folder, name = os.path.split(path)
    scratch = os.path.join(folder, f".{name[:80]}.{os.urandom(4).hex()}.tmp")
    try:
        with open(scratch, "xb", opener=lambda path, flags: os.open(path, flags, mode)) as file:
            file.write(data.encode() if isinstance(data, str) else data)
        replace(scratch, path)
    except BaseException:
        remove(scratch)
        raise


def replace(source: StrPath, target: StrPath) -> None:
    """Rename a file over any other of that name, or a folder to a name that is free."""
    _patiently(lambda: os.replace(source, target), target)


def remove(path: StrPath) -> None:
    """Delete a file, if it is there."""
    try:  # noqa: SIM105 (every hook comes here, and contextlib takes long to load)
        _patiently(lambda: os.unlink(path), path)
    except FileNotFoundError:
        pass


def remove_tree(path: StrPath) -> None:
    """Delete a folder, if it is there. Raise OSError if any of it stays, so that nobody is told that it is gone."""
    sweep(path)
    if os.path.lexists(path):
        import shutil

        _patiently(lambda: shutil.rmtree(path), path)


def sweep(path: StrPath) -> None:
    """Delete as much as is free of a folder of leftovers, which a later sweep will come back to."""
    import shutil

    if os.name == "nt":  # git's objects are read-only, and Windows does not delete such files
        for folder, _, names in os.walk(path):
            for name in names:
                _make_writable(os.path.join(folder, name))
    shutil.rmtree(path, ignore_errors=True)


def _patiently(change: Callable[[], object], path: StrPath) -> None:
    """Make a change to a file. Windows refuses while a reader or a virus scanner has it open, which soon passes."""
    for pause in _PAUSES if os.name == "nt" else ():
        try:
            change()
            return
        except PermissionError:
            _make_writable(path)
            time.sleep(pause)
    change()


def _make_writable(path: StrPath) -> None:
    try:
        os.chmod(path, 0o700)
    except OSError:  # the change itself will say what is wrong
        return


def list_dir(path: StrPath) -> list[str]:
    """Return sorted names, less the hidden ones that writes in progress have."""
    try:
        return sorted(name for name in os.listdir(path) if not name.startswith("."))
    except (FileNotFoundError, NotADirectoryError):
        return []


def read_line(path: StrPath) -> str:
    """Return the first line of a small marker file, or nothing."""
    try:
        with open(path, "rb") as file:
            return os.fsdecode(file.readline(1 << 16)).rstrip("\r\n")
    except OSError:
        return ""


def read_text(path: StrPath) -> str:
    """Return one of our own text files, or nothing if it is missing."""
    try:
        with open(path, "rb") as file:
            return file.read().decode(errors="replace")
    except OSError:
        return ""


def read_lines(path: StrPath) -> list[str]:
    return read_text(path).splitlines()


def append_lines(path: StrPath, lines: list[str]) -> None:
    """Add to a list in one write, so that parallel hooks do not mix their lines."""
    if lines:
        with open(path, "ab", buffering=0) as file:
            file.write("".join(f"{line}\n" for line in lines).encode(errors="replace"))


def read_state(path: StrPath) -> dict[str, Any]:
    """Return a JSON file that can be done without. One that is missing or damaged counts as empty."""
    try:
        state = quickjson.loads(read_text(path).removeprefix("\ufeff"))
    except ValueError:
        return {}
    return state if isinstance(state, dict) else {}


def write_state(path: StrPath, state: dict[str, Any]) -> None:
    private_dir(os.path.dirname(path))
    write_atomic(path, quickjson.dumps(state))

"""The user's own folders, and the few file operations that everything shares.

Every hook imports this module, so it keeps to `os`: pathlib and platformdirs alone would use up a hook's time.
"""

import os
from typing import Any

from dotmem import quickjson

StrPath = str | os.PathLike[str]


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
        os.replace(scratch, path)
    except BaseException:
        remove(scratch)
        raise


def remove(path: StrPath) -> None:
    try:  # noqa: SIM105 (every hook comes here, and contextlib takes long to load)
        os.unlink(path)
    except FileNotFoundError:
        pass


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


def read_lines(path: StrPath) -> list[str]:
    """Return the lines of one of our own lists, or none if it is missing."""
    try:
        with open(path, "rb") as file:
            return file.read().decode(errors="replace").splitlines()
    except OSError:
        return []


def append_lines(path: StrPath, lines: list[str]) -> None:
    """Add to a list in one write, so that parallel hooks do not mix their lines."""
    if lines:
        with open(path, "ab", buffering=0) as file:
            file.write("".join(f"{line}\n" for line in lines).encode(errors="replace"))


def read_state(path: StrPath) -> dict[str, Any]:
    """Return one of our own JSON files.

    They hold nothing that cannot be done without, so a damaged one counts as empty.
    """
    try:
        with open(path, "rb") as file:
            state = quickjson.loads(file.read().decode())
    except (OSError, ValueError):
        return {}
    return state if isinstance(state, dict) else {}


def write_state(path: StrPath, state: dict[str, Any]) -> None:
    private_dir(os.path.dirname(path))
    write_atomic(path, quickjson.dumps(state))

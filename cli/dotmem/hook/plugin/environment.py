"""The plugin's private Python environment, built in the background from the plugin's own files.

Only the standard library is used here. The environment's path never changes, so `init` can register it with other
agents. It counts as ready while its stamp exists, and a build removes the stamp first and writes it last.
"""

import os
import sys
import time

from dotmem import __version__, folders, paths, processes
from dotmem.errors import DotmemError

SOURCES = ("cli", "hooks", "templates", "pyproject.toml", "README.md", "LICENSE")
RETRY_AFTER = 600  # seconds before a failed build is tried again unasked
_LITTER = ("__pycache__", "dotmem.egg-info")


def _path(*parts: str) -> str:
    """Return the path of one of the plugin's files. `hooks/bin/dotmem` knows these places too."""
    return paths.plugin(*parts)


def _root() -> str:
    return os.path.dirname(folders.resource_path("hooks"))


def _python() -> str:
    return _path("venv", "Scripts", "python.exe") if os.name == "nt" else _path("venv", "bin", "python")


def plugin_command(*arguments: str) -> list[str]:
    return [sys.executable, "-E", "-S", folders.resource_path("hooks", "plugin.py"), *arguments]


def installed_command(*arguments: str) -> list[str]:
    return [_python(), *processes.dotmem_command(*arguments)[1:]]


def is_ready() -> bool:
    return os.path.exists(_path("ready")) and os.path.exists(_python())


def was_started() -> bool:
    return os.path.isdir(_path())


def failure() -> str:
    """Return why the last build failed, if it did."""
    return folders.read_line(_path("failure"))


def _files() -> list[str]:
    found = [name for name in SOURCES if os.path.isfile(os.path.join(_root(), name))]
    for top in SOURCES:
        for folder, inner, names in os.walk(os.path.join(_root(), top)):
            inner[:] = set(inner) - set(_LITTER)
            found += [os.path.relpath(os.path.join(folder, name), _root()) for name in names]
    return sorted(found)


def _stamp() -> str:
    import zlib

    checksum = 0
    for name in _files():
        with open(os.path.join(_root(), name), "rb") as file:
            checksum = zlib.crc32(os.fsencode(name) + file.read(), checksum)
    return f"{__version__} {checksum:08x}"


def _release(stamp: str) -> list[int]:
    return [int(part) for part in stamp.partition(" ")[0].split(".") if part.isdecimal()]


def is_current() -> bool:
    """Return True if the environment needs no build.

    An older copy of the plugin, in another agent or a session still open, does not take the environment back.
    """
    stamp = folders.read_line(_path("ready"))
    return is_ready() and (_release(stamp) > _release(__version__) or stamp == _stamp())


def start_build() -> None:
    folders.private_dir(_path())
    processes.detach(plugin_command("build"))


def wait_for_build(*, retry: bool) -> None:
    """Start the build and wait for it. The build is a process apart, and goes on if this one is stopped."""
    import subprocess

    if retry and not is_ready():
        folders.remove(_path("failure"))
    null = subprocess.DEVNULL
    subprocess.Popen(plugin_command("build"), stdin=null, stdout=null, stderr=null, start_new_session=True).wait()
    if not is_ready():
        raise DotmemError(failure() or "set-up was interrupted. Try again.")


def build() -> None:
    with open(os.path.join(folders.private_dir(_path()), "lock"), "wb") as lock:
        _acquire(lock.fileno())
        if is_current() or (failure() and abs(time.time() - os.path.getmtime(_path("failure"))) < RETRY_AFTER):
            return
        earlier = folders.read_line(_path("ready")) if is_ready() else ""
        for name in ("ready", "failure", "setup.log"):
            folders.remove(_path(name))
        stamp = _stamp()
        try:
            _install(lock.fileno(), afresh=not earlier)
        except (DotmemError, OSError) as error:
            message = f"set-up failed, and will be tried again: {error} (see {_path('setup.log')})"
            folders.write_atomic(_path("failure"), message)
            if not earlier:
                return
            _run(installed_command("--version"), lock.fileno())  # after a failed update, go on with what still works
            stamp = earlier
        folders.write_atomic(_path("ready"), stamp)


def _acquire(lock: int) -> None:
    if sys.platform == "win32":
        import msvcrt
        from contextlib import suppress

        while True:
            with suppress(OSError):  # it gives up every ten seconds
                msvcrt.locking(lock, msvcrt.LK_LOCK, 1)
                break
    else:
        import fcntl

        fcntl.flock(lock, fcntl.LOCK_EX)


def _install(lock: int, *, afresh: bool) -> None:
    import shutil

    source = _path("source")  # a copy, since pip builds in place
    folders.remove_tree(source)
    for name in _files():
        os.makedirs(os.path.dirname(os.path.join(source, name)), exist_ok=True)
        shutil.copyfile(os.path.join(_root(), name), os.path.join(source, name))
    if afresh:
        # This process may be running from the environment that is about to be cleared.
        _run([os.path.realpath(sys.executable), "-I", "-m", "venv", "--clear", _path("venv")], lock)
    _run(
        [_python(), "-I", "-m", "pip", "install", "--no-input", "--no-user", "--disable-pip-version-check", source],
        lock,
    )
    folders.remove_tree(source)


def _run(argv: list[str], lock: int) -> None:
    """Run one step of the build.

    The child holds the lock too, so that a second build cannot start beside a pip whose parent was killed.
    """
    import subprocess

    shared = () if sys.platform == "win32" else (lock,)
    with open(_path("setup.log"), "a+", encoding="utf-8", errors="replace") as log:
        start = log.tell()
        if subprocess.run(
            argv, stdin=subprocess.DEVNULL, stdout=log, stderr=log, cwd=_path(), pass_fds=shared
        ).returncode:
            log.seek(start)
            raise DotmemError(_cause(log.read()))


def _cause(output: str) -> str:
    if "ensurepip" in output:
        return "this Python cannot make a virtual environment. On Debian and Ubuntu, install python3-venv"
    lines = [line.strip() for line in output.splitlines() if line.strip()] or ["it gave no reason"]
    return next((line for line in lines if line.startswith("ERROR")), lines[-1])[:300]

"""Runs a program so that a time-out leaves none of its children behind."""

import os
import signal
import subprocess
import sys
import tempfile
from contextlib import suppress


def run(command: list[str], environment: dict[str, str], timeout: float, given: str = "") -> tuple[int, bytes]:
    """Run a command, and return its exit code and output. Raise subprocess.TimeoutExpired or OSError.

    It runs in an empty folder, where it finds no project's settings.
    """
    flags = 0
    if sys.platform == "win32":
        flags = subprocess.CREATE_NO_WINDOW
    with (
        tempfile.TemporaryDirectory(prefix="dotmem-", ignore_cleanup_errors=True) as folder,
        subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            cwd=folder,
            env={**environment, "PWD": folder},
            start_new_session=True,
            creationflags=flags,
        ) as process,
    ):
        try:
            output, _ = process.communicate(given.encode(), timeout)
        except BaseException:
            _kill_tree(process.pid)
            raise
    return process.returncode, output


def _kill_tree(pid: int) -> None:
    if sys.platform == "win32":
        subprocess.run(["taskkill", "/F", "/T", "/PID", str(pid)], capture_output=True, check=False)
    else:
        with suppress(ProcessLookupError):
            os.killpg(pid, signal.SIGKILL)

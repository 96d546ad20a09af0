"""Lets a hook return while a copy of its process finishes a job, and lets the worker wait for such jobs.

The copy has the raw event in its memory, so nothing that is not yet redacted has to be written down for it.
"""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

if sys.platform != "win32":
    import fcntl

_TIME_LIMIT = 120  # Seconds. The worker waits for a job, so one that hangs would hold up every session.


def run(folder: str, first: Callable[[], None], later: Callable[[], None]) -> None:
    """Do one job now, and another in the background. Where there is no `fork`, the hook waits for both."""
    if sys.platform == "win32":
        first()
        later()
        return
    lock = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(lock, fcntl.LOCK_SH)  # The copy inherits it, and holds it until it exits.
        first()
        if os.fork() == 0:
            _finish(later)
    finally:
        os.close(lock)


def _finish(job: Callable[[], None]) -> None:
    try:
        nowhere = os.open(os.devnull, os.O_RDWR)
        for stream in range(3):  # The agent waits until the hook's output is closed.
            os.dup2(nowhere, stream)
        os.setsid()
        os.nice(10)
        import signal

        signal.alarm(_TIME_LIMIT)
        job()
    finally:
        os._exit(0)


def wait(folder: str) -> None:
    """Return once every job that was started for a folder is done."""
    if sys.platform == "win32" or not os.path.isdir(folder):
        return
    lock = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(lock, fcntl.LOCK_EX)
    finally:
        os.close(lock)

"""Runs dotmem's entry points inside the test's own process, which is many times quicker than starting Python.

Each call gets what a process would have to itself: its arguments, environment, working folder and standard streams.
"""

import io
import logging
import os
import subprocess
import sys
import tempfile
import threading
import time
import traceback
from contextlib import ExitStack, chdir, contextmanager
from unittest.mock import patch

from dotmem import processes
from dotmem.commands import main as commands
from dotmem.events import deferred
from dotmem.hook import main as hooks

_workers = None  # Within `enabled`, the arguments and environment of each worker that has yet to run.


@contextmanager
def enabled():
    """Run dotmem in this process during the block. A worker that is woken waits for `run_workers`."""
    global _workers
    detach, prefix = processes.detach, processes.dotmem_command()

    def put_off(argv):
        worker = (argv[len(prefix) :], processes.environment())
        if argv[: len(prefix)] != prefix:
            detach(argv)
        elif worker not in _workers:
            _workers.append(worker)

    _workers = []
    try:
        with patch.object(processes, "detach", put_off), patch.object(deferred, "run", _at_once):
            yield
    finally:
        _workers = None


def _at_once(_folder, first, later):
    first()
    later()


def is_enabled():
    """Threads share one environment and working folder, so only the main thread may run dotmem in this process."""
    return _workers is not None and threading.current_thread() is threading.main_thread()


def command(arguments, cwd, stdin, env):
    return _call(commands.main, arguments, cwd, stdin, env)


def hook(arguments, cwd, stdin, env):
    return _call(lambda: hooks.main(arguments), arguments, cwd, stdin, env)


def run_workers():
    """Run the workers that were woken, in order. As in the background, nobody sees what they print."""
    while _workers:
        arguments, env = _workers.pop(0)
        command(arguments, os.path.abspath(os.sep), "", env)


def _call(entry_point, arguments, cwd, stdin, env):
    streams = {
        "stdin": io.TextIOWrapper(io.BytesIO(stdin.encode(errors="replace")), encoding="utf-8"),
        "stdout": io.TextIOWrapper(_Output(), encoding="utf-8", write_through=True),
        "stderr": io.TextIOWrapper(_Output(), encoding="utf-8", write_through=True),
    }
    with ExitStack() as stack:
        stack.callback(_reset_process_state)
        stack.enter_context(patch.dict(os.environ, env, clear=True))
        stack.enter_context(patch.multiple(sys, argv=["dotmem", *arguments], **streams))
        stack.enter_context(patch.object(tempfile, "tempdir", None))
        stack.enter_context(chdir(cwd))
        _reset_process_state()
        code = _exit_code(entry_point)
    return subprocess.CompletedProcess(
        arguments, code, streams["stdout"].buffer.text(), streams["stderr"].buffer.text()
    )


class _Output(io.BytesIO):
    def text(self):
        """What was written, read as `subprocess.run` reads text."""
        return io.TextIOWrapper(io.BytesIO(self.getvalue()), encoding="utf-8", errors="replace").read()


def _exit_code(entry_point):
    try:
        entry_point()
    except SystemExit as stop:
        if isinstance(stop.code, str):
            print(stop.code, file=sys.stderr)
            return 1
        return stop.code or 0
    except Exception:
        traceback.print_exc()
        return 1
    return 0


def _reset_process_state():
    """Undo what dotmem sets for a whole process. Its caches stay, since each depends only on its arguments."""
    processes.limit_time(float("inf"))
    logging.disable(logging.NOTSET)
    if hasattr(time, "tzset"):
        time.tzset()

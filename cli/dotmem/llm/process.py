"""Runs an agent's program as an observer, so that a time-out leaves none of its children behind."""

import subprocess
import tempfile
from contextlib import nullcontext

from dotmem import clients, processes
from dotmem.llm.backend import timeout_error
from dotmem.llm.errors import ModelError

STATUS_SECONDS = 20  # for a command that asks no model


def command_of(name: str, given: str, oldest: clients.Version) -> list[str]:
    """Return the words that start a program. Raise ModelError if it is missing, or too old to be run without tools."""
    words = clients.command(name, given)
    if not words:
        raise ModelError(f"{given} is not on PATH")
    if clients.is_older(found := clients.version(name, given), oldest):
        raise ModelError(f"{name} {clients.spelled(found)} is too old; update it to {clients.spelled(oldest)} or later")
    return words


def run(
    command: list[str], environment: dict[str, str], seconds: int, given: str = "", folder: str = ""
) -> subprocess.CompletedProcess[bytes]:
    """Run a command, or raise ModelError. Without a `folder` it runs in an empty one, and finds no project's settings.

    dotmem's own hooks record nothing of it, should they run after all.
    """
    place = nullcontext(folder) if folder else tempfile.TemporaryDirectory(prefix="dotmem-", ignore_cleanup_errors=True)
    with place as cwd:
        try:
            process = subprocess.Popen(
                command,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                cwd=cwd,
                env={**environment, "PWD": cwd, "DOTMEM_INTERNAL": "1"},
                start_new_session=True,
                creationflags=processes.NO_WINDOW,
            )
        except OSError as error:
            raise ModelError(f"{command[0]} could not be started: {error.strerror}") from None
        with process:
            try:
                output, errors = process.communicate(given.encode(), seconds)
            except BaseException as error:
                processes.kill_tree(process.pid)
                if isinstance(error, subprocess.TimeoutExpired):
                    raise timeout_error(seconds) from None
                raise
    return subprocess.CompletedProcess(command, process.returncode, output, errors)

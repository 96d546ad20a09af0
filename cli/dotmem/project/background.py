"""What becomes of a failure when nobody is there to see it."""

from collections.abc import Iterator
from contextlib import contextmanager

from dotmem.errors import DotmemError, InputError
from dotmem.project import health
from dotmem.project.registry import Project


def is_temporary(error: Exception) -> bool:
    """Return True for a fault of the machine, such as a full disk or a busy store, and False for a bug or bad input."""
    return isinstance(error, DotmemError | OSError) and not isinstance(error, InputError)


@contextmanager
def reported(project: Project, doing: str) -> Iterator[None]:
    """Around one job, so that the next still runs."""
    try:
        yield
    except Exception as error:
        health.record(project, doing, error)


@contextmanager
def log_and_skip_bugs(project: Project, doing: str) -> Iterator[None]:
    """Around one item of a queue. It waits for a full disk or a busy store, but would meet a bug again for ever."""
    try:
        yield
    except Exception as error:
        if is_temporary(error):
            raise
        health.record(project, doing, error)

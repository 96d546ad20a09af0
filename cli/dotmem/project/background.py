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
    """Log any error of one job, so that the next still runs."""
    try:
        yield
    except Exception as error:
        health.record(project, doing, error)


@contextmanager
def log_and_skip_bugs(project: Project, doing: str) -> Iterator[None]:
    """Re-raise temporary errors, so that the item is retried. Log any other error and skip the item."""
    try:
        yield
    except Exception as error:
        if is_temporary(error):
            raise
        health.record(project, doing, error)

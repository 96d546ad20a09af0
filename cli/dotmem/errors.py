"""Failures that are expected, each with a stable exit code. Any other exception is a bug."""


class DotmemError(Exception):
    """Its message names the cause and says what to do next."""

    exit_code = 1


class InputError(DotmemError):
    """An argument, setting or file cannot be used as given."""

    exit_code = 2


class EncodingError(InputError):
    """A file is not valid in its encoding. The message gives the line, and the caller adds the file's name."""


class NoStoreError(DotmemError):
    """This folder has no memory that this user made or adopted."""

    exit_code = 3


class NotFoundError(DotmemError):
    """No note, or more than one, has that id."""

    exit_code = 4


class AmbiguousError(NotFoundError):
    """More than one note has an id that starts like that."""


class BusyError(DotmemError):
    """A person or another process is at work in the store. Nothing was lost; try again."""

    exit_code = 5


class RemoteError(DotmemError):
    """The remote could not be reached or updated."""

    exit_code = 6


class FormatError(DotmemError):
    """The store was written by a newer dotmem."""

    exit_code = 7

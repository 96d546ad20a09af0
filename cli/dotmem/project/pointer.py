"""The pointer: a small file in the code's repository that says where the team's memory is.

It comes with the code, so anyone may have written it. It can name a git remote and a branch, and nothing else.
"""

import os
import re
import unicodedata
from typing import NamedTuple
from urllib.parse import urlsplit

from dotmem import folders
from dotmem.errors import EncodingError, InputError
from dotmem.store.remote import is_shared_branch
from dotmem.text import decode, one_line

NAME = ".dotmem-remote"
MAX_BYTES = 4096
_HEADER = "# Where this project's shared memory is. `dotmem init` offers to join it.\n"
_HOST = r"(?:\w[\w.-]*@)?(?:\w[\w.-]*|\[[0-9a-f:]+\])"
_URL = rf"(?:https?|ssh|git)://{_HOST}(?::\d+)?/[\w./~%+@-]+|{_HOST}:(?![:-]|//)[\w./~%+@-]+"


class Pointer(NamedTuple):
    url: str  # empty for the code's own `origin`, however each person reaches that
    branch: str = ""  # set if memory is on a branch of the code's remote


def read(folder: str) -> Pointer | None:
    """Return the pointer in a project's folder, if it has one. Raise an error if it names anything but a remote."""
    path = os.path.join(folder, NAME)
    if not os.path.lexists(path):
        return None
    try:
        if os.path.islink(path) or not os.path.isfile(path) or os.path.getsize(path) > MAX_BYTES:
            raise ValueError(f"it must be a plain file of at most {MAX_BYTES:,} bytes")
        with open(path, "rb") as file:
            return _parse(unicodedata.normalize("NFC", decode(file.read(), "strict")))
    except (EncodingError, ValueError) as error:
        raise InputError(f"{path} was not followed: {error}.") from None


def _parse(text: str) -> Pointer:
    values: dict[str, str] = {}
    for number, line in enumerate(text.splitlines(), 1):
        line = re.sub(r"(^|\s)#.*", "", line).strip()
        if not line:
            continue
        name, _, value = (part.strip().strip("\"'“”‘’") for part in line.partition("="))
        if name.lower() not in Pointer._fields or name.lower() in values:
            raise ValueError(f"line {number} must be `url = URL` or `branch = NAME`, each at most once")
        values[name.lower()] = value
    pointer = Pointer(values.get("url", ""), values.get("branch", ""))
    if not any(pointer):
        raise ValueError("it names no remote")
    if pointer.url and not _is_remote(pointer.url):
        raise ValueError("its `url` must be an https, ssh or git address with no password, or a bare repository's path")
    if pointer.branch and not is_shared_branch(pointer.branch):
        raise ValueError(
            f"its `branch` must be `dotmem` or start with `dotmem-`, and is `{one_line(pointer.branch, 40)}`"
        )
    return pointer


def _is_remote(url: str) -> bool:
    path = url.removeprefix("file://")
    if not (os.path.isabs(path) and path.isprintable()):
        return re.fullmatch(_URL, url) is not None
    # A folder must not be one of the user's own stores, which would put one project's memory into another.
    is_private = os.path.realpath(path).startswith(os.path.realpath(folders.data_dir()) + os.sep)
    return not (is_private or os.path.basename(os.path.realpath(path)) == ".git" or os.path.exists(f"{path}/.git"))


def without_credentials(url: str) -> str:
    """Return a URL without a password or a token. Over SSH the user's name stays, as in `git@`."""
    if "://" not in url or url.startswith("file://"):
        return url
    parts = urlsplit(url)
    host = parts.netloc.rpartition("@")[2]
    if parts.scheme == "ssh" and parts.username:
        host = f"{parts.username}@{host}"
    return f"{parts.scheme}://{host}{parts.path}"


def write(folder: str, pointer: Pointer) -> str:
    """Write the pointer and return its path, or nothing if no teammate could follow it."""
    pointer = pointer._replace(url=without_credentials(pointer.url))
    if pointer.url and not _is_remote(pointer.url):
        return ""
    path = os.path.join(folder, NAME)
    lines = [f"{name} = {value}\n" for name, value in pointer._asdict().items() if value]
    folders.write_atomic(path, _HEADER + "".join(lines), 0o666)
    return path

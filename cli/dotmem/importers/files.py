"""Reads a source's files, within the size limits. Nothing here writes to them or beside them."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from dotmem.errors import InputError
from dotmem.text import decode

MAX_TEXT = 250_000_000  # bytes of a file that is read whole
MAX_STREAMED = 4_000_000_000  # of a database or a transcript
_JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
_NEXT_VALUE = re.compile(r"[^\s,\ufeff]")


def check_size(path: Path, limit: int) -> None:
    size = path.stat().st_size
    if size > limit:
        raise InputError(f"it takes {size:,} bytes, and the limit is {limit:,}")


def head(path: Path, size: int = 4096) -> bytes:
    with path.open("rb") as file:
        return file.read(size)


def opening(path: Path) -> str:
    """Return the ASCII at a file's start, which is enough to recognise it by, whatever its encoding."""
    return head(path).replace(b"\0", b"").decode("ascii", "ignore").replace("\r", "\n").lstrip()


def is_json(path: Path) -> bool:
    return path.is_file() and (path.suffix.lower() in _JSON_SUFFIXES or opening(path).startswith("{"))


def json_values(path: Path) -> Iterator[tuple[int, Any]]:
    """Yield each JSON value in a file, with its line number. There may be one on each line, or one in all."""
    check_size(path, MAX_TEXT)
    text = decode(path.read_bytes(), "strict").replace("\r\n", "\n").replace("\r", "\n")
    decoder = json.JSONDecoder()
    line = 1
    start = end = 0
    while found := _NEXT_VALUE.search(text, end):
        line += text.count("\n", start, found.start())
        start = found.start()
        try:
            value, end = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            raise InputError(_cause(error, line)) from None
        except (RecursionError, ValueError):
            raise InputError(f"line {line} is nested too deeply, or holds a number that is too long") from None
        yield line, value
    if not end:
        raise InputError("it is empty")


def _cause(error: json.JSONDecodeError, line: int) -> str:
    """Return a syntax error in words for the user. `line` is where the value began."""
    found, before = error.doc[error.pos : error.pos + 1], error.doc[: error.pos].rstrip()[-1:]
    if not found:
        return f"the JSON that begins at line {line} ends too soon"
    if found in "]}" and before == ",":
        cause = "a comma before the closing bracket"
    elif error.msg == "Expecting value":
        cause = f"unexpected {found!r}"
    else:
        cause = error.msg.removesuffix(" at")
    return f"line {error.lineno} is not valid JSON: {cause} at column {error.colno}"


def first_json(path: Path) -> Any:
    """Return a file's first JSON value, which tells one format from another, or None if it is not JSON."""
    return next(json_values(path), (0, None))[1] if is_json(path) else None


def json_objects(path: Path, *wrappers: str) -> Iterator[tuple[str, dict[str, Any]]]:
    """Yield each object with its place. They may be one to a line, in a list, or listed under one of `wrappers`."""
    for line, value in json_values(path):
        if isinstance(value, dict):
            value = next((value[key] for key in wrappers if isinstance(value.get(key), list)), value)
        listed = isinstance(value, list)
        for number, item in enumerate(value if listed else [value], 1):
            origin = f"item {number} of the list at line {line}" if listed else f"line {line}"
            if not isinstance(item, dict):
                raise InputError(f"{origin} is not a JSON object")
            yield origin, item

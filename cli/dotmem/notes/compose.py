"""The one way to a new note: through the redactor, into its stored form, and signed."""

from collections.abc import Mapping
from typing import Any

from dotmem.errors import InputError
from dotmem.notes import dates, format
from dotmem.notes.header import MAX_DEPTH
from dotmem.notes.note import FIELDS, MAX_BYTES, Note, new_id
from dotmem.privacy.redactor import Redactor
from dotmem.text import one_line, printable

_IDS = ("id", "sources", "supersedes", "disputes")


def compose(
    redactor: Redactor,
    *,
    body: str = "",
    extra: Mapping[str, Any] | None = None,
    by_person: bool = False,
    **values: Any,
) -> Note:
    """Return a new note, redacted and signed.

    `values` are fields of Note. The result reads back from its file as itself, so its digest holds.
    """
    if len(body) > MAX_BYTES:
        raise InputError(f"A note may take {MAX_BYTES:,} bytes, and this one is longer. Split it.")
    try:
        given = {"id": new_id(), "created": dates.iso(), **values}
        fields = {
            name: format.normalize(name, value if name in _IDS else _redact(redactor, value))
            for name, value in given.items()
        }
        others = {_key(key): value for key, value in _redact(redactor, dict(extra or {})).items()}
    except ValueError as error:
        raise InputError(str(error)) from None
    fields["title"] = one_line(fields["title"], format.MAX_TITLE) or "Untitled"
    note = Note(**fields, body=_redact(redactor, body), extra=others).placed()
    data = format.render(note).encode()
    if len(data) > MAX_BYTES - 100:
        raise InputError(f"A note may take {MAX_BYTES:,} bytes, and this one takes {len(data):,}. Split it.")
    # A key and its value can make a secret together, so the whole file is redacted once more.
    note = format.parse(redactor.redact(format.to_text(data)), note.path)
    return note if by_person else note.signed()


def revise(redactor: Redactor, note: Note, **changes: Any) -> Note:
    """Return one of dotmem's own notes with some fields changed, in the same file."""
    values = {name: getattr(note, name) for name in (*FIELDS, "body", "extra") if name != "digest"}
    return compose(redactor, **{**values, **changes})._replace(path=note.path)


def _key(key: str) -> str:
    return one_line(key, 100).replace('"', "'") or "unnamed"


def _redact(redactor: Redactor, value: Any, depth: int = 0) -> Any:
    if depth > MAX_DEPTH:
        raise ValueError(f"A value is nested more than {MAX_DEPTH} deep.")
    if isinstance(value, str):
        return redactor.redact(printable(value))
    if isinstance(value, list | tuple):
        return [_redact(redactor, item, depth + 1) for item in value]
    if isinstance(value, dict):
        return {_redact(redactor, str(key)): _redact(redactor, item, depth + 1) for key, item in value.items()}
    return value

"""The one way to a new note: through the redactor, into its stored form, and signed."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping
from typing import Any

from dotmem.errors import InputError
from dotmem.notes import dates, format
from dotmem.notes.author import Author
from dotmem.notes.header import MAX_DEPTH
from dotmem.notes.note import FIELDS, MAX_BYTES, Note, new_id
from dotmem.notes.passages import SENTENCE
from dotmem.privacy.redactor import Redactor
from dotmem.text import one_line, printable

_IDS = ("id", "sources", "supersedes", "disputes")
UNTITLED = "Untitled"  # It is all of a note's text if nothing could be kept.


def compose(
    redactor: Redactor,
    *,
    body: str = "",
    extra: Mapping[str, Any] | None = None,
    by_person: bool = False,
    vetted: Collection[str] = (),
    **values: Any,
) -> Note:
    """Return a new note, redacted and signed.

    `values` are fields of Note, of which `author` may be an Author.
    The result reads back from its file as itself, so its digest holds.

    A shared note that no person wrote loses each sentence that repeats something private. That spares a title or a body
    that is `vetted`, and a summary, since what those say is in the store already.
    """
    author = values.get("author")
    if isinstance(author, Author):
        values |= {"author": author.name, "author_id": author.id}
    if len(body) > MAX_BYTES:
        raise InputError(f"A note may take {MAX_BYTES:,} bytes, and this one is longer. Split it.")
    is_unshared, note_type = redactor.is_unshared, values.get("type", "")
    if is_unshared and not by_person and note_type != "summary":
        title, body, concepts = _shareable(
            values["title"], body, values.get("concepts", ()), vetted, lambda text: is_unshared(text, note_type)
        )
        values |= {"title": title, "concepts": concepts}
    try:
        given = {"id": new_id(), "created": dates.iso(), **values}
        fields = {
            name: format.normalize(name, value if name in _IDS else _redact(redactor, value))
            for name, value in given.items()
        }
        others = {_key(key): value for key, value in _redact(redactor, dict(extra or {})).items()}
    except ValueError as error:
        raise InputError(str(error)) from None
    fields["title"] = one_line(fields["title"], format.MAX_TITLE) or UNTITLED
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
    return compose(redactor, vetted=(note.title, note.body), **{**values, **changes})._replace(path=note.path)


def _shareable(
    title: str, body: str, concepts: Collection[str], vetted: Collection[str], is_private: Callable[[str], bool]
) -> tuple[str, str, Collection[str]]:
    """Return a note's title, body and concepts without what is private. A lost title is made from the body."""
    kept_title = "" if title not in vetted and is_private(title) else title
    kept = body if body in vetted else "\n".join(_shareable_lines(body, is_private))
    if (kept_title, kept) == (title, body):
        return title, body, concepts
    kept = re.sub(r"(?m)^## .*\n*(?=^## |\Z)", "", kept).strip()  # a heading with nothing left under it
    sentences = [sentence.strip().removeprefix("- ") for sentence in SENTENCE.findall(kept) if sentence[0] != "#"]
    kept_title = kept_title or one_line("".join(sentences[:1]), 120).rstrip(".。")
    text = f"{kept_title}\n{kept}".casefold()
    return kept_title, kept, [concept for concept in concepts if concept.casefold() in text]


def _shareable_lines(body: str, is_private: Callable[[str], bool]) -> Iterator[str]:
    for line in body.split("\n"):
        sentences = SENTENCE.findall(line.removeprefix("- "))
        kept = [sentence for sentence in sentences if not is_private(sentence)]
        if kept == sentences:
            yield line
        elif kept:
            yield ("- " if line.startswith("- ") else "") + " ".join(kept)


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

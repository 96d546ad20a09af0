"""A note's file: reading one however it was saved, and writing one."""

import json
import re
import unicodedata
from collections.abc import Mapping
from contextlib import suppress
from pathlib import PurePosixPath
from typing import Any

import frontmatter

from dotmem.notes import dates
from dotmem.notes.header import Field, TextHandler, items
from dotmem.notes.note import FIELDS, MAX_BYTES, TYPES, Note, derived_id, is_id
from dotmem.paths import PRIVATE
from dotmem.text import UNREADABLE, decode, encoding_problem, one_line, printable

MAX_TITLE = 300

_HANDLER = TextHandler()
_SYNONYMS = {"tags": "concepts", "tag": "concepts", "concept": "concepts", "file": "files", "date": "created"}
_SYNONYMS |= {"created_at": "created", "pin": "pinned", "keywords": "concepts"}
_FOLDER_TYPES = {"lessons": "lesson", "sessions": "session", "summaries": "summary", "decisions": "decision"}
_FOLDER_TYPES |= {"rules": "rule", "todo": "todo", "todos": "todo"}
_CONFLICT_MARKER = re.compile(r"^(?:[<>|]{7}(?: .*)?|={7})(?:\n|\Z)", re.MULTILINE)
_LINES_MISSING = "Some lines of this note cannot be read until its file is saved as UTF-8."
_TRUE = ("true", "yes", "y", "on", "1", "x")


def to_text(data: bytes) -> str:
    """Return a file as text. This drops the markers of a merge conflict, leaving the text of both sides."""
    text = unicodedata.normalize("NFC", printable(decode(data[:MAX_BYTES])))
    return _CONFLICT_MARKER.sub("", text) if re.search("^<{7} .*\n(?s:.*?)^>{7} ", text[:100_000], re.M) else text


def read(data: bytes, path: str) -> Note:
    return parse_file(data, to_text(data), path)


def parse_file(data: bytes, text: str, path: str) -> Note:
    """Return the note in a file, given its bytes and their text, which may have been redacted.

    Of a file in an unknown encoding, only the lines that could be read whole are taken, so nothing garbled is told.
    """
    problem = encoding_problem(data) if len(data) <= MAX_BYTES else ""  # a longer one is cut, perhaps within a letter
    if not problem:
        return parse(text, path)
    note = parse("\n".join(line for line in text.split("\n") if UNREADABLE not in line), path)
    return note._replace(body=f"{note.body}\n\n{_LINES_MISSING}".lstrip(), problem=problem, by_person=True)


def id_of(data: bytes, path: str) -> str:
    """Return `read(...).id`, much quicker for files as dotmem writes them."""
    found = re.match(rb"---\nid: ([a-z][a-z0-9]{8})\n", data)
    return found[1].decode() if found and path.endswith(f"{found[1].decode()}.md") else read(data, path).id


def parse(text: str, path: str) -> Note:
    """Return the note in a file's text.

    Never fails. What cannot be understood stays in the body, so that it is still found, and `problem` says why.
    """
    fields: dict[str, Field] = {}
    body, problem = text, ""
    if _HANDLER.detect(stripped := text.lstrip()):
        first_line = text[: len(text) - len(stripped)].count("\n") + 1
        try:
            head, body = _HANDLER.split(stripped)
        except ValueError:
            problem = f"line {first_line}: the frontmatter that opens here has no closing `---`"
        else:
            fields, problem = _HANDLER.read(head, first_line)
    values: dict[str, Any] = {}
    extra = {}
    for key, field in fields.items():
        if not (name := field_name(key)):
            extra[key] = _extra_value(field)
            continue
        try:
            value = _value(name, field)
            values[name] = unique((*values[name], *value)) if isinstance(values.get(name), tuple) else value
        except ValueError as error:
            problem = problem or f"line {field.line}: {error}"
    return _completed(values, tidy_body(text if problem else body), extra, path, problem)


def field_name(key: str) -> str:
    """Return the field that a key spells, if any."""
    name = key.strip().lower().replace(" ", "_")
    return name if name in FIELDS else _SYNONYMS.get(name, "")


def _value(name: str, field: Field) -> Any:
    if isinstance(FIELDS[name], tuple) and isinstance(field.value, str):
        return normalize(name, items(field.text if field.value == field.text or "," in field.text else field.value))
    if name in ("id", "type", "pinned", "created", "updated", "digest") and isinstance(field.value, str):
        return normalize(name, re.sub(r"\s+#.*", "", field.value).strip("\"'“”"))
    return normalize(name, field.value)


def normalize(name: str, value: Any) -> Any:
    """Return a field's value in its one stored form. Raises ValueError with the cause."""
    if isinstance(FIELDS[name], tuple):
        values = items(value) if isinstance(value, str) else value
        if not isinstance(values, list | tuple) or any(isinstance(item, list | dict) for item in values):
            raise ValueError(f"`{name}` must be a list of words")
        words = [_line(item) for item in values if item is not None]
        if name == "concepts":
            words = [part.strip("[] ").lower() for word in words for part in re.split(r"(?:^|\s)#+", word)]
        elif name == "files":
            words = [re.sub(r"^(\./)+", "", word.strip("`").replace("\\", "/")) for word in words]
        return unique(words)
    if isinstance(value, list | dict):
        raise ValueError(f"`{name}` must be a single value")
    text = _line(value)
    if name == "pinned":
        return text.lower() in _TRUE
    if name in ("created", "updated"):
        return dates.parse(text) if text else ""
    if name == "type" and (known := unicodedata.normalize("NFKC", text).lower().rstrip(".")) in TYPES:
        return known
    return text


def _line(value: object) -> str:
    return one_line(unicodedata.normalize("NFC", printable(str(value))), 2000)


def unique(words: Any) -> tuple[str, ...]:
    return tuple(dict.fromkeys(word for word in words if word))


def tidy_body(text: str) -> str:
    return "\n".join(line.rstrip() for line in printable(text).split("\n")).strip("\n")


def _extra_value(field: Field) -> Any:
    if field.value == field.text and field.text.count("[") + field.text.count("{") < 500:
        with suppress(ValueError):
            return json.loads(field.text, parse_constant=str)
    return field.value


def _completed(values: dict[str, Any], body: str, extra: Mapping[str, Any], path: str, problem: str) -> Note:
    """Return the note, with whatever the frontmatter left out taken from the text and the path."""
    if not is_id(given := values.get("id", "")):
        values["id"] = derived_id(path)
        values["aliases"] = unique((*values.get("aliases", ()), given))
    if not values.get("type"):
        folder = path.split("/")[2 if path.startswith(PRIVATE) and path.count("/") > 1 else 0]
        values["type"] = _FOLDER_TYPES.get(folder.lower(), "note")
    if not values.get("title"):
        values["title"], body = _titled(body, path, whole=bool(problem))
    if not values.get("created") and (day := re.search(r"\d{4}-\d\d-\d\d", PurePosixPath(path).name)):
        with suppress(ValueError):
            values["created"] = dates.parse(day[0])
    note = Note(**values, body=body, extra=dict(extra), path=path, problem=problem)
    return note._replace(by_person=not note.is_signed())


def _titled(body: str, path: str, *, whole: bool) -> tuple[str, str]:
    first, _, rest = body.partition("\n")
    if whole:
        found = re.search(r"^title:(.*)$", body, re.MULTILINE | re.IGNORECASE)
        first = found[1] if found else ""
    title = one_line(re.sub(r"^\s*(#+|[-*+])\s+", "", first), 120)
    heading = not whole and first.startswith("#") and not title.endswith("…")
    return title or PurePosixPath(path).stem, rest.strip("\n") if heading else body


def render(note: Note) -> str:
    post = frontmatter.Post(note.body)
    post.metadata = note.frontmatter()  # not as keywords: `content` and `handler` are valid keys
    return frontmatter.dumps(post, _HANDLER).replace("\n---\n\n", "\n---\n", 1) + "\n"


def set_body(data: bytes, body: str) -> bytes:
    """Return a file that has frontmatter with another text below that, in the file's own line ends."""
    text = decode(data, "strict").lstrip()
    lines = text.splitlines(keepends=True)
    closing = [at for at, line in enumerate(lines) if _HANDLER.detect(line.rstrip())][1]
    newline = "\r\n" if "\r\n" in text else "\n"
    head = "".join(lines[: closing + 1]).rstrip()
    return (head + f"\n{body}\n".replace("\n", newline)).encode(errors="replace")


def set_field(data: bytes, name: str, value: object) -> bytes:
    """Return the file with one field changed, or dropped if `value` is empty. Every other line stays as it is."""
    text = decode(data, "surrogateescape")
    newline = "\r\n" if "\r\n" in text else "\n"
    lines = text.lstrip().splitlines(keepends=True)
    new = [_HANDLER.export({name: value}) + newline] if value else []
    fences = [at for at, line in enumerate(lines) if _HANDLER.detect(line.rstrip())]
    if fences[:1] != [0] or len(fences) < 2:
        return ("".join([f"---{newline}", *new, f"---{newline}"] if new else []) + text).encode(
            errors="surrogateescape"
        )
    kept, dropping = [], False
    for line in lines[1 : fences[1]]:
        if line[:1] not in " \t-":
            key = line.partition(":")[0]
            dropping = name in (field_name(key), key.strip().lower())
        if not dropping:
            kept.append(line)
    return "".join([lines[0], *kept, *new, *lines[fences[1] :]]).encode(errors="surrogateescape")

"""Reading a document of the project's: its title, its sections, what it imports, and an ADR's status and date.

Markdown, reStructuredText and AsciiDoc differ here only in how they mark a heading.
"""

import re
import zlib
from contextlib import suppress
from typing import NamedTuple

from dotmem.notes import dates
from dotmem.text import one_line

MAX_BYTES = 200_000
# The kinds of document. Each is the `role` of its passages.
ADR = "ADR"
INSTRUCTIONS = "instructions"
LOCAL_INSTRUCTIONS = "local instructions"
NAMED = "document"  # by the `documents` setting
DECISION_HEADINGS = ("decision", "decision outcome")  # in Nygard's template, and in MADR

_FENCE = r"^[ \t]*(?P<fence>`{3,}|~{3,})[^\n`~]*\n(?s:.*?)(?:^[ \t]*(?P=fence)|\Z)"
_COMMENT = r"(?<![\\`])<!--(?s:.*?)(?:-->|\Z)"
_HEADING = r"^(?:#{1,6}|={1,6})[ \t]+(?P<marked>\S.*)|^(?:={3,}\n)?(?P<underlined>\w.*)\n(?:={3,}|-{3,})[ \t]*$"
_FRONTMATTER = re.compile(r"\s*---[ \t]*\n(?s:(.*?))^---[ \t]*$", re.MULTILINE)
# `Status: accepted`, also in a list, in bold, in a table, or as a field of reStructuredText or AsciiDoc.
_FIELD = re.compile(r"(?im)^[ \t>|:*_-]{0,12}(status|date|title)[*_ \t]{0,40}[:|][*_ \t]*(\S.*)$")
_OUTDATED = re.compile(r"(?i)(?:^|; )\W*(?:super[sc]eded|deprecated|obsolete|replaced)\b")


class Section(NamedTuple):
    heading: str
    text: str


class Document(NamedTuple):
    title: str
    status: str  # as it is written, on one line
    date: str
    sections: list[Section]


def parse(text: str, *, is_record: bool) -> Document:
    """Return what a document holds. Only a record, which is an ADR, has a status and a date, if it gives them."""
    frontmatter = _FRONTMATTER.match(text)
    fields = {name.lower(): value for name, value in _FIELD.findall(frontmatter[1] if frontmatter else "")}
    sections = _sections(text[frontmatter.end() if frontmatter else 0 :])
    title = next((section.heading for section in sections if section.heading), "")
    if not is_record:
        return Document(title, "", "", [section for section in sections if section.text])
    kept = []
    for heading, body in sections:
        name = heading.lower().rstrip(":")
        if name in ("status", "date"):
            fields.setdefault(name, re.split(r"\n\s*\n(?=.{200})", body)[0])
            continue
        if heading in ("", title, "Metadata"):
            for name, value in _FIELD.findall(body):
                fields.setdefault(name.lower(), value)
            body = _FIELD.sub("", body).strip()
        if re.search(r"\w", body):
            kept.append(Section(heading, body))
    status = "; ".join(filter(None, map(_plain, fields.get("status", "").splitlines())))
    return Document(_plain(fields.get("title", title)), one_line(status, 120), _date(fields.get("date", "")), kept)


def imports(text: str) -> list[str]:
    """Return the paths that a text imports with `@path`. One in code or in a comment is only mentioned."""
    prose = re.sub(rf"(?m){_FENCE}|{_COMMENT}|`[^`\n]*`", " ", text)
    found = re.findall(r"(?<![^\s(*])@((?:\\ |[\w./-]){1,300})", prose)
    return [name.replace("\\ ", " ").rstrip(".") for name in found]


def digest(data: bytes) -> str:
    return f"{len(data)}-{zlib.crc32(data)}"


def is_outdated(status: str) -> bool:
    """Return True for the statuses by which the ADR templates say that a decision no longer holds."""
    return bool(_OUTDATED.search(status))


def _sections(text: str) -> list[Section]:
    text = re.sub(rf"(?m){_FENCE}|{_COMMENT}", lambda found: found[0] if found["fence"] else "", text)
    sections, heading, start = [], "", 0
    for found in re.finditer(rf"(?m){_FENCE}|{_HEADING}", text):
        if not found["fence"]:
            sections.append(Section(heading, text[start : found.start()].strip()))
            heading, start = _plain(found["marked"] or found["underlined"]), found.end()
    return [*sections, Section(heading, text[start:].strip())]


def _plain(line: str) -> str:
    """Return a line without its markup, and without what is struck out."""
    line = re.sub(r"\[([^\]]*)\]\([^)]*\)", r"\1", one_line(line, 400))
    return re.sub(r"~~.*?~~|\*", "", line).strip(" #|_\"'-")


def _date(text: str) -> str:
    day = re.search(r"\d{4}-\d\d-\d\d", text)
    with suppress(ValueError):
        return dates.parse(day[0] if day else _plain(text))
    return ""

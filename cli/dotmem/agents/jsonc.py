"""Edits JSON as text, so that its comments, trailing commas and layout stay as their owner wrote them."""

import json
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

Keys = Sequence[str | int]

_STRING = r'"(?:[^"\\\n]++|\\.)*+"'
_COMMENT = r"//[^\r\n]*|/\*[\s\S]*?\*/"
_GAP = re.compile(r"[\s,:]*")
_decoder = json.JSONDecoder()


class _Member(NamedTuple):
    """One member of an object or list: its key, and the offsets of its start, its value and its end."""

    key: str | int
    start: int
    value: int
    end: int


def _blank(pattern: str, text: str) -> str:
    """Return the text with spaces for what matches outside strings, so that every offset still holds."""
    return re.sub(f"{_STRING}|({pattern})", lambda found: re.sub(r"\S", " ", found[1]) if found[1] else found[0], text)


def _strict(text: str) -> str:
    """Return the text as strict JSON, with spaces for its comments and trailing commas."""
    return _blank(r",(?=\s*[\]}])", _blank(_COMMENT, text))


def loads(text: str) -> Any:
    return json.loads(_strict(text))


def _skip(strict: str, at: int) -> int:
    gap = _GAP.match(strict, at)
    return gap.end() if gap else at


def _members(strict: str, opening: int) -> tuple[list[_Member], int]:
    """Return the members of the object or list that opens at an offset, and the offset of its closing bracket."""
    members: list[_Member] = []
    start = _skip(strict, opening + 1)
    while strict[start] not in "]}":
        if strict[opening] == "{":
            key, after = _decoder.raw_decode(strict, start)
        else:
            key, after = len(members), start
        value = _skip(strict, after)
        members.append(_Member(key, start, value, _decoder.raw_decode(strict, value)[1]))
        start = _skip(strict, members[-1].end)
    return members, start


def _container(text: str, keys: Keys) -> tuple[int, list[_Member], int]:
    """Return the opening offset, the members and the closing offset of the object or list at `keys`."""
    strict = _strict(text)
    opening = _skip(strict, 0)
    for key in keys:  # of two equal keys the last counts
        opening = {member.key: member.value for member in _members(strict, opening)[0]}[key]
    return opening, *_members(strict, opening)


def _margin(text: str, at: int) -> str:
    line = text[text.rfind("\n", 0, at) + 1 : at]
    return line[: len(line) - len(line.lstrip())]


def _newline(text: str) -> str:
    return "\r\n" if "\r\n" in text else "\n"


def put(text: str, keys: Keys, value: object) -> str:
    """Replace the value at `keys`, or add it as the last member of its object or list."""
    opening, members, closing = _container(text, keys[:-1])
    bare, newline = _blank(_COMMENT, text), _newline(text)
    step = next(iter(re.findall(r'(?m)^[ \t]+(?=")', bare)), "  ")
    inline = bool(members) and "\n" not in text[opening:closing]
    margin = _margin(text, members[-1].start) if members else _margin(text, opening) + step
    written = json.dumps(value, ensure_ascii=False, indent=None if inline else step).replace("\n", newline + margin)
    if old := {member.key: member for member in members}.get(keys[-1]):
        return text[: old.value] + written + _comments(text, old) + text[old.end :]
    label = f"{json.dumps(keys[-1])}: " if isinstance(keys[-1], str) else ""
    added = (" " if inline else newline + margin) + label + written
    end = len(text[:closing].rstrip())  # after any comment on the last member
    if not members:
        return text[:end] + added + newline + _margin(text, opening) + text[closing:]
    last = members[-1].end
    if "," in bare[last:closing]:
        return f"{text[:end]}{added},{text[end:]}"
    return f"{text[:last]},{text[last:end]}{added}{text[end:]}"


def delete(text: str, keys: Keys) -> str:
    """Remove the value at `keys`. This undoes an addition by `put` to the byte."""
    opening, members, closing = _container(text, keys[:-1])
    member = {member.key: member for member in members}[keys[-1]]
    bare = _blank(_COMMENT, text)
    following = members[members.index(member) + 1 :]
    comma = bare.find(",", member.end, following[0].start if following else closing)
    if comma < 0:
        comma = bare.rfind(",", opening, member.start)
    before, after = text[: member.start], text[member.end :]
    if comma >= member.end:
        after = text[member.end : comma] + text[comma + 1 :]
    elif comma >= 0:
        before = text[:comma] + text[comma + 1 : member.start]
    if comments := _comments(text, member):
        return before + comments.lstrip() + after
    if not before[opening + 1 :].strip() and after.lstrip()[0] in "]}":
        return before.rstrip() + after.lstrip()
    joins_a_comment = "\n" in before[len(before.rstrip()) :] and after[0] not in "\r\n"
    return (before if joins_a_comment else before.rstrip()) + after


def _comments(text: str, member: _Member) -> str:
    """Return the comments inside a member, which are kept when it is replaced or removed."""
    found = filter(None, re.findall(f"{_STRING}|({_COMMENT})", text[member.start : member.end]))
    return "".join(f" {comment}{_newline(text)}" for comment in found)

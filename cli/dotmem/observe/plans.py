"""Reads a plan that the user approved, for its heading and its reasons."""

import re
from typing import NamedTuple

from dotmem.events import event as kinds
from dotmem.events import wrappers
from dotmem.events.event import Event
from dotmem.observe import prose
from dotmem.text import one_line, tokens

_LABEL = re.compile(
    r"(?i)^(?:(?:implementation )?plan|(?:step|phase|part) \d+|実装計画|計画|プラン)\s*[:：—–-]\s*"
    r"|\s*[:：—–-]?\s*(?:\b(?:implementation )?plan|の?(?:実装)?(?:計画|プラン))$"
)
_REASONS = re.compile(
    r"(?i)(?:context[eo]?|kontext|background|problems?|motivation|why|goals?|overview|summary|(?:root )?causes?)\b"
    r"|背景|目的|概要|原因|問題|コンテキスト"
)
_MAX_REASONS = 900  # characters


class Plan(NamedTuple):
    heading: str  # empty if it has none that says anything
    reasons: str


def approved_in(event: Event) -> Plan | None:
    """Return the plan that an event approves, as a tool call or as the prompt that a new session starts with."""
    if event.role == kinds.APPROVED_PLAN and not event.failed:
        return _parse(event.text)
    if event.kind == kinds.PROMPT:
        for piece in wrappers.split(event.text):
            if piece.role == kinds.APPROVED_PLAN:
                return _parse(piece.text)
    return None


def _parse(text: str) -> Plan:
    _, *pieces = re.split(r"(?m)^(#{1,3}) +(.*)\n?", prose.without_code_blocks(text))
    sections = list(zip(pieces[::3], pieces[1::3], pieces[2::3], strict=True))
    if not sections or _REASONS.fullmatch(sections[0][1].strip()):
        return Plan("", "")
    _, heading, opening = sections[0]
    heading = one_line(_LABEL.sub("", prose.plain(heading)), prose.MAX_TITLE)
    reasons = [opening]
    is_reason = False
    for level, name, body in sections[1:]:
        goes_on = is_reason and level == "###" and len("".join(reasons)) < 200
        is_reason = bool(_REASONS.match(prose.plain(name))) or goes_on
        if is_reason:
            reasons.append(body)
    return Plan(prose.capitalized(heading) if tokens(heading) > 2 else "", _shortened("\n\n".join(reasons)))


def _shortened(text: str) -> str:
    """Return the first paragraphs and list items of a text, up to the end of a sentence."""
    lines: list[str] = []
    left = _MAX_REASONS
    for line in prose.unwrapped(text).splitlines():
        said = prose.sentences(line)
        is_item = bool(prose.LIST_ITEM.match(line))
        if not said or re.match(r"(?i)files?: ", said[0]):
            continue
        if not is_item:
            lines = _without_lead_in(lines)
        kept = []
        for sentence in said:
            left -= len(sentence)
            if left >= 0:
                kept.append(sentence)
        if kept:
            lines.append(("- " if is_item else "") + " ".join(kept).replace("。 ", "。"))
        if left < 0:
            break
    joined = "\n\n".join(_without_lead_in(lines))
    return re.sub(r"(?m)^(- .*)\n(?=\n- )", r"\1", joined)


def _without_lead_in(lines: list[str]) -> list[str]:
    """Drop a last sentence that leads in to something which is not kept, such as a block of code."""
    if not lines or not lines[-1].endswith((":", "：")):
        return lines
    *earlier, last = prose.sentences(lines[-1])
    if tokens(last) > 15:  # It says something by itself.
        return [*lines[:-1], lines[-1][:-1] + "."]
    return [*lines[:-1], " ".join(earlier)] if earlier else lines[:-1]

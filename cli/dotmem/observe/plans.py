"""Reads a plan that the user approved, for its heading and its reasons."""

import re
from typing import NamedTuple

from dotmem.events import event as kinds
from dotmem.events import wrappers
from dotmem.events.event import Event
from dotmem.observe import abridging, prose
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
    shortened = abridging.reasons("\n\n".join(reasons), _MAX_REASONS)
    return Plan(prose.capitalized(heading) if tokens(heading) > 2 else "", shortened)

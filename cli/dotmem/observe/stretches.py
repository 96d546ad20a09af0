"""Decides which of a session's turns a model reads together, as one stretch, and how much of each part it is shown."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise

from dotmem.notes.turn import (
    ACTIONS,
    AGENT,
    APPROVED_PLAN,
    INSTRUCTIONS,
    OTHER,
    PERSON,
    PROPOSED_PLAN,
    SCRIPT,
    Part,
    Turn,
)
from dotmem.observe.batch import Batch
from dotmem.text import clip, tokens

ENOUGH = 12_000  # Tokens of what was said, after which a model reads on without waiting for the session's end.
PER_CALL = 20_000  # Tokens of what was said.
_MIN_REPEATS = 8  # lines in a row
_MAX_TURNS = 100  # A stretch ends here too, however little was said.
_OF_OTHERS = 1000  # Characters of a subagent's report or a paste. The agent's answer says what mattered in it.
_OF_A_PLAN = 1600  # Characters. A plan opens with its reasons, and its steps are told again as they are carried out.
_REMARK = 50  # Tokens. Less than this between two tool calls only announces the next one.
_CODE_BLOCK = re.compile(r"(?ms)^[ \t]*```.*?^[ \t]*```\n?")


def grouped(turns: Sequence[Turn], *, is_over: bool) -> Iterator[list[Turn]]:
    """Yield the runs of turns that are due to be read. Unless the session `is_over`, the last few may be left."""
    group: list[Turn] = []
    said = 0
    for turn in turns:
        group.append(turn)
        said += sum(map(_said, _without_remarks(turn.parts)))
        if said >= ENOUGH or len(group) >= _MAX_TURNS:
            yield group
            group, said = [], 0
    if group and is_over:
        yield group


def is_worth_a_model(stretch: Batch) -> bool:
    """Return False for small talk, in which nothing was done and neither side said more than a few words."""
    if stretch.actions:
        return True
    asked = [part for part in stretch.parts if part.speaker == PERSON or part.role == SCRIPT]
    return max(map(_said, asked), default=0) > 6 or sum(map(_said, stretch.parts)) >= 120


def calls(parts: Sequence[Part]) -> list[list[Part]]:
    """Return the parts divided among as few calls as will hold them. A skill's text is shown once."""
    divided: list[list[Part]] = [[]]
    size = 0
    skills = set()
    for part in _without_remarks(parts):
        if part.role == ACTIONS:  # These have an allowance of their own.
            divided[-1].append(part)
            continue
        if part.role == INSTRUCTIONS:
            if part.text in skills:
                continue
            skills.add(part.text)
        for piece in _pieces(_shown(part)):
            if size + tokens(piece) > PER_CALL:
                divided.append([])
                size = 0
            divided[-1].append(part._replace(text=piece))
            size += tokens(piece)
    return divided


def _without_remarks(parts: Sequence[Part]) -> list[Part]:
    """Return the parts without the short remarks that the agent makes as it works, such as "Now I run the tests"."""
    remarks = set()
    for part, following in pairwise(parts):
        if part.label == AGENT and following.speaker == AGENT and tokens(part.text) < _REMARK:
            remarks.add(part.id)
    return [part for part in parts if part.id not in remarks]


def _shown(part: Part) -> str:
    """Return what a model is shown of a part. The person's own words and the agent's answers are shown whole."""
    text = _without_repeats(part.text)
    if part.role in (APPROVED_PLAN, PROPOSED_PLAN):
        text = _CODE_BLOCK.sub("", text)
        return text if len(text) <= _OF_A_PLAN else f"{text[:_OF_A_PLAN]}\n[…]"
    return clip(text, _OF_OTHERS) if part.speaker == OTHER and part.role != SCRIPT else text


def _pieces(text: str) -> Iterator[str]:
    """Yield a text in pieces that each fit in a call, cut at the end of a line where there is one."""
    while tokens(text) > PER_CALL:
        head = text.encode(errors="replace")[: 4 * PER_CALL].decode(errors="ignore")
        end = head.rfind("\n", len(head) // 2) + 1 or len(head)
        yield text[:end]
        text = text[end:]
    yield text


def _without_repeats(text: str) -> str:
    """Return a message with a count in place of each long run of lines that it has had before, as a pasted log has."""
    seen: set[str] = set()

    def has_been_seen(line: str) -> bool:
        is_repeat = line in seen and "```" not in line  # A fence must stay, to show where a pasted block ends.
        seen.add(line)
        return is_repeat

    kept: list[str] = []
    for is_repeat, group in groupby(text.split("\n"), key=has_been_seen):
        lines = list(group)
        kept += [f"[{len(lines)} repeated lines]"] if is_repeat and len(lines) >= _MIN_REPEATS else lines
    return "\n".join(kept)


def _said(part: Part) -> int:
    """Return how many tokens of a part's words a model is shown."""
    return 0 if part.role == ACTIONS else tokens(_shown(part))

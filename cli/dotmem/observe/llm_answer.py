"""A model's answer about a stretch, and the checks that make drafts of it. What fails a check is left out."""

import re
from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator

from dotmem.notes.note import Note
from dotmem.notes.session import MAX_ITEMS, SessionSummary
from dotmem.observe import prose, stated_rules
from dotmem.observe.batch import Draft, WriteUp, gist
from dotmem.observe.llm_request import Request
from dotmem.text import clip, one_line

MAX_OBSERVATIONS = 8
MAX_RULES = 5
_MIN_QUOTE = 6  # Bytes of letters. Anything shorter is found in most messages.
_QUOTED = re.compile(r"(?ms)^[ \t]*```.*?(?:^[ \t]*```|\Z)|^[ \t]*>[^\n]*")
_LOWER = BeforeValidator(lambda given: str(given).lower())  # The API does not promise an enum's case.
Kind = Literal["decision", "bugfix", "feature", "refactor", "discovery", "change", "lesson", "todo"]


class Rule(BaseModel):
    part: int
    quote: str
    rule: str
    restates: str = ""
    supersedes: list[str] = []


class Observation(BaseModel):
    type: Annotated[Kind, _LOWER]
    title: str
    facts: list[str]
    narrative: str
    concepts: list[str]
    files: list[str]
    parts: list[int] = []
    amends: str = ""
    restates: str = ""
    supersedes: list[str] = []


class Closed(BaseModel):
    id: str
    status: Annotated[Literal["done", "dropped"], _LOWER]


class SessionAnswer(BaseModel):
    request: list[str]
    investigated: list[str]
    learned: list[str]
    completed: list[str]
    next_steps: list[str]


class ObserverAnswer(BaseModel):
    rules: list[Rule] = []
    observations: list[Observation]
    closed: list[Closed] = []
    session: SessionAnswer


def checked(answer: ObserverAnswer, request: Request) -> WriteUp:
    """Return as much of an answer as the request bears out."""
    rules = [_rule(item, request) for item in answer.rules if _is_grounded(item, request)]
    observations = [_observation(item, request) for item in answer.observations if item.title.strip()]
    open_work = [note.id for note in request.known if note.type == "todo"]
    closed: dict[str, str] = {item.id: item.status for item in answer.closed if item.id in open_work}
    lists = (getattr(answer.session, name) for name in SessionSummary._fields)
    summary = SessionSummary(*(tuple(filter(str.strip, items))[:MAX_ITEMS] for items in lists))
    has_more_than_requests = any(summary[1:])
    drafts = rules[:MAX_RULES] + observations[:MAX_OBSERVATIONS]
    return WriteUp(drafts, summary if has_more_than_requests else None, closed)


def letters(text: str) -> str:
    """Return a text without its case, spacing and punctuation, which a model may change as it quotes."""
    return "".join(filter(str.isalnum, text.casefold()))


def _is_grounded(rule: Rule, request: Request) -> bool:
    """Return True if the cited part is a person's own, and holds the quotation outside any block that it quotes."""
    if not (rule.rule.strip() and 1 <= rule.part <= len(request.parts)):
        return False
    part = request.parts[rule.part - 1]
    quote = letters(rule.quote)
    words = letters(_QUOTED.sub("", part.text))
    is_telling = len(quote.encode()) >= _MIN_QUOTE or quote == words
    return part.is_own_words and bool(quote) and is_telling and quote in words


def _rule(item: Rule, request: Request) -> Draft:
    rules = [note.id for note in request.known if note.type == "rule"]
    part, quote = request.parts[item.part - 1], letters(item.quote)
    quoted = [each for each in prose.sentences(part.text) if quote in letters(each) or letters(each) in quote]
    return Draft(
        "rule",
        one_line(item.rule, 200).rstrip(".。"),
        narrative=f"“{one_line(item.quote, 300)}”",
        supersedes=[note.id for note in request.known if note.id in item.supersedes],
        restates=item.restates if item.restates in rules else "",
        passages=[part.id],
        personal=any(map(stated_rules.is_for_all_projects, quoted)),
    )


def _observation(item: Observation, request: Request) -> Draft:
    """Return a draft without what the model invented: files that nothing names, and notes that it was not shown."""
    paths = [path for turn in request.stretch.with_earlier for path in turn.files]
    seen = "\n".join([*paths, *(part.text for part in request.parts)])
    files = [path for path in item.files if path and path in seen and not path.startswith(("/", "~", ".."))]
    known = {note.id: note for note in request.known}
    replaced = list(item.supersedes)
    amended = known.get(item.amends)
    if amended and not _can_amend(amended, item, request):
        replaced.append(amended.id)
        amended = None
    restated = known.get(item.restates)
    cited = [part.id for at, part in enumerate(request.parts, 1) if at in item.parts]
    return Draft(
        item.type,
        one_line(item.title, 160),
        [one_line(fact, 400) for fact in item.facts[:12] if fact.strip()],
        clip(item.narrative.strip(), 3000),
        [one_line(concept, 40) for concept in item.concepts[:5]],
        files[:15],
        supersedes=[name for name in known if name in replaced],
        restates=restated.id if restated and restated.type == "lesson" else "",
        amends=amended.id if amended else "",
        passages=list(dict.fromkeys(cited or _all_of(request))),
    )


def _all_of(request: Request) -> list[str]:
    """Return what a note rests on if the model does not say, so that forgetting any of it still finds the note."""
    shown = {part.id for part in request.parts}
    return [part for turn in request.stretch.turns for part in gist(turn) if part in shown]


def _can_amend(note: Note, item: Observation, request: Request) -> bool:
    """Return True if a note may be rewritten in place. That takes one of dotmem's own, which the model saw whole."""
    return note.type == item.type and request.shown_text(note) == note.body and not (note.by_person or note.pinned)

"""A model's answer about a stretch, and the checks that make drafts of it. What fails a check is left out."""

from itertools import takewhile
from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator

from dotmem.notes import chapter, mentions, scope
from dotmem.notes.scope import Limits
from dotmem.notes.session import MAX_ITEMS, SessionSummary
from dotmem.observe import quoted_rules
from dotmem.observe.batch import Draft, DraftChapter, DraftLine, WriteUp, gist
from dotmem.observe.flags import Flags, found_secrets
from dotmem.observe.llm_request import Request
from dotmem.text import clip, one_line

MAX_OBSERVATIONS = 8
MAX_LINES = 5  # of one observation
MAX_CHAPTERS = 4
MAX_RULES = 5
MAX_RETIRED = 3
MAX_SECRETS = 10
_LOWER = BeforeValidator(lambda given: str(given).lower())  # The API does not promise an enum's case.
Kind = Literal["decision", "bugfix", "feature", "refactor", "discovery", "change", "lesson", "todo"]


class Quotation(BaseModel):
    part: int
    quote: str


class Withdrawal(Quotation):
    id: str


class Rule(Quotation):
    rule: str
    scope: Annotated[str, _LOWER] = ""
    paths: list[str] = []
    this_branch: bool = False
    until: str = ""
    restates: str = ""
    supersedes: list[str] = []


class Line(BaseModel):
    chapter: str
    section: Annotated[Literal["decisions", "pitfalls", "tried and dropped", "how to"], _LOWER]
    text: str
    replaces: list[str] = []


class Chapter(BaseModel):
    title: str
    read_when: str
    takes: list[str] = []


class Observation(BaseModel):
    type: Annotated[Kind, _LOWER]
    title: str
    facts: list[str]
    narrative: str
    concepts: list[str]
    files: list[str]
    parts: list[int] = []
    lines: list[Line] = []
    amends: str = ""
    restates: str = ""
    supersedes: list[str] = []


class OffRecord(Quotation):
    parts: list[int] = []
    onward: bool = False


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
    off_record: list[OffRecord] = []
    secrets: list[str] = []
    rules: list[Rule] = []
    withdrawn: list[Withdrawal] = []
    observations: list[Observation]
    chapters: list[Chapter] = []
    retired: list[str] = []
    closed: list[Closed] = []
    session: SessionAnswer


def checked(answer: ObserverAnswer, request: Request) -> WriteUp:
    """Return as much of an answer as the request bears out."""
    grounded = [item for item in answer.rules if item.rule.strip() and _is_grounded(item, request)]
    rules = [draft for item in grounded if (draft := _rule(item, request))]
    withdrawn = {}
    for item in answer.withdrawn[:MAX_RULES]:
        if item.id in _rule_ids(request) and _is_grounded(item, request):
            withdrawn[item.id] = request.parts[item.part - 1].id
    observations = [_observation(item, request) for item in answer.observations if item.title.strip()]
    open_work = [note.id for note in request.known if note.type == "todo"]
    closed: dict[str, str] = {item.id: item.status for item in answer.closed if item.id in open_work}
    lists = (getattr(answer.session, name) for name in SessionSummary._fields)
    summary = SessionSummary(*(tuple(filter(str.strip, items))[:MAX_ITEMS] for items in lists))
    has_more_than_requests = any(summary[1:])
    drafts = rules[:MAX_RULES] + observations[:MAX_OBSERVATIONS]
    rewritten = {name for draft in drafts for name in (draft.amends, *draft.supersedes)}
    retired = [name for name in answer.retired if name in request.whole - rewritten][:MAX_RETIRED]
    result = WriteUp(drafts, summary if has_more_than_requests else None, closed, withdrawn, retired)
    result.retired_lines = _shown(answer.retired, request)[:MAX_RETIRED]
    for each in answer.chapters[:MAX_CHAPTERS]:
        result.chapters.append(DraftChapter(each.title, each.read_when, _shown(each.takes, request)))
    return result


def _shown(line_ids: list[str], request: Request) -> list[str]:
    return [name for name in line_ids if name in request.lines]


def _lines(item: Observation, request: Request) -> list[DraftLine]:
    """Return an observation's lines, but for any that is too long or names a path that the model was not shown."""
    if item.type == "todo":
        return []
    shown = request.content()
    lines = []
    for line in item.lines[:MAX_LINES]:
        names = [path.rpartition("/")[2] for path in mentions.paths(line.text)]
        if len(line.text) <= chapter.MAX_LINE and all(name in shown for name in names):
            replaced = _shown(line.replaces, request)[:MAX_RETIRED]
            lines.append(DraftLine(line.chapter, line.section.capitalize(), line.text, replaced))
    return lines


def _is_grounded(item: Quotation, request: Request) -> bool:
    return 1 <= item.part <= len(request.parts) and quoted_rules.is_said_in(request.parts[item.part - 1], item.quote)


def _rule(item: Rule, request: Request) -> Draft | None:
    """Return the draft of a rule, unless its branch is unknown or its end cannot be read. It would have no limit."""
    part = request.parts[item.part - 1]
    if item.this_branch and not part.branch:
        return None
    try:
        until = scope.last_day(item.until) if item.until else ""
    except ValueError:
        return None
    paths = tuple(path for path in item.paths[:15] if path.strip() and not path.startswith(("/", "~", "..")))
    limits = Limits(paths, part.branch if item.this_branch else "", until)
    draft = quoted_rules.draft(part, item.quote, item.rule, item.scope, limits, set_by=scope.MODEL)
    draft.supersedes = [note.id for note in request.known if note.id in item.supersedes]
    draft.restates = item.restates if item.restates in _rule_ids(request) else ""
    return draft


def _rule_ids(request: Request) -> list[str]:
    return [note.id for note in request.known if note.type == "rule"]


def flagged(answer: ObserverAnswer, request: Request) -> Flags:
    """Return what an answer says is not to be kept, as far as the request bears that out."""
    flags = Flags(secrets=found_secrets(answer.secrets[:MAX_SECRETS], [part.text for part in request.parts]))
    numbered = dict(enumerate(request.parts, 1))
    said = [part for turn in request.stretch.with_earlier for part in turn.parts]
    before = list(takewhile(lambda part: part.id != request.parts[0].id, said))[-1:]
    for item in answer.off_record:
        if _is_grounded(item, request):
            named = [numbered[number] for number in (item.part, *item.parts) if number in numbered]
            named += before if 0 in item.parts else []
            flags.add(Flags([part.id for part in named], numbered[item.part].id if item.onward else ""))
    return flags


def _observation(item: Observation, request: Request) -> Draft:
    """Return a draft without what the model invented: files that nothing names, and notes that it was not shown."""
    paths = [path for turn in request.stretch.with_earlier for path in turn.files]
    seen = "\n".join([*paths, *(part.text for part in request.parts)])
    files = [path for path in item.files if path and path in seen and not path.startswith(("/", "~", ".."))]
    known = {note.id: note for note in request.known if not note.origin}
    replaced = list(item.supersedes)
    amended = known.get(item.amends)
    if amended and amended.body and amended.id not in request.whole:  # The new text lacks what the model never saw.
        replaced = [name for name in replaced if name != amended.id]
        amended = None
    elif amended and (amended.type != item.type or amended.by_person or amended.pinned):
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
        lines=_lines(item, request),
    )


def _all_of(request: Request) -> list[str]:
    """Return what a note rests on if the model does not say, so that forgetting any of it still finds the note."""
    shown = {part.id for part in request.parts}
    return [part for turn in request.stretch.turns for part in gist(turn) if part in shown]

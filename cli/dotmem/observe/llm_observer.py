"""The observer that asks a model: one bounded prompt a batch, and an answer that is checked before it is believed."""

import json
from collections.abc import Sequence
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator

from dotmem import folders
from dotmem.events import event as kinds
from dotmem.events.event import Event
from dotmem.llm.client import Model
from dotmem.notes.failures import signature
from dotmem.notes.note import Note
from dotmem.notes.session import MAX_ITEMS, SessionSummary
from dotmem.observe import shell
from dotmem.observe.batch import Batch, Draft, WriteUp
from dotmem.observe.fixes import failures
from dotmem.text import clip, one_line, tokens

EVENT_BYTES = 24_000  # for all of a batch's events, so that the default budget lasts a working day
MAX_OBSERVATIONS = 8
MAX_KNOWN_NOTES = 8
_OVERHEAD_TOKENS = 2000  # What a call takes for its schema, its background and the answer.
_LABELS = {kinds.PROMPT: "user", kinds.ANSWER: "agent", kinds.REPORT: "subagent", kinds.ABORT: "interrupted"}
Kind = Literal["decision", "bugfix", "feature", "refactor", "discovery", "change"]


class Observation(BaseModel):
    type: Annotated[Kind, BeforeValidator(lambda given: str(given).lower())]  # the API does not promise an enum's case
    title: str
    facts: list[str]
    narrative: str
    concepts: list[str]
    files: list[str]
    supersedes: list[str] = []


class SessionAnswer(BaseModel):
    request: list[str]
    investigated: list[str]
    learned: list[str]
    completed: list[str]
    next_steps: list[str]


class ObserverAnswer(BaseModel):
    observations: list[Observation]
    session: SessionAnswer


def observe(model: Model, batch: Batch, so_far: SessionSummary, known: Sequence[Note]) -> WriteUp:
    """Return what a model makes of a batch. Raise ModelError if it gives no valid answer."""
    known = known[-MAX_KNOWN_NOTES:]
    question = {
        "session_so_far": so_far._asdict(),
        "known_notes": [
            {
                "id": entry.id,
                "type": entry.type,
                "title": entry.title,
                "facts": entry.gist,
                "concepts": entry.concepts[:4],
            }
            for entry in known
        ],
        "events": _fitted([*_background(batch), *batch.new]),
    }
    prompt = json.dumps(question, ensure_ascii=False)
    answer = model.ask(folders.template("prompts/observe.md"), prompt, ObserverAnswer, purpose="observe")
    seen = "\n".join(text for event in batch.events for text in (*event.paths, event.text, event.output))
    drafts = [_checked(item, seen, known) for item in answer.observations[:MAX_OBSERVATIONS] if item.title.strip()]
    _add_what_code_knows(drafts, batch)
    parts = (tuple(filter(str.strip, getattr(answer.session, name)))[:MAX_ITEMS] for name in SessionSummary._fields)
    summary = SessionSummary(*parts)
    has_more_than_requests = any(summary[1:])
    return WriteUp(drafts, summary if has_more_than_requests else None)


def estimate_tokens(batch: Batch) -> int:
    """Return roughly how many tokens it takes to have a model write up a batch."""
    events = sum(tokens(event.text[:6000] + event.output[:2400]) + 20 for event in batch.new)
    return tokens(folders.template("prompts/observe.md")) + _OVERHEAD_TOKENS + min(events, EVENT_BYTES // 4)


def _background(batch: Batch) -> list[Event]:
    """Return, from earlier batches, the request of a turn still under way and the failures not yet resolved."""
    earlier = batch.events[: batch.start]
    request = [event for event in earlier if event.kind == kinds.PROMPT][-1:]
    mid_turn = batch.new[0].kind != kinds.PROMPT
    unresolved = [failure.run for failure in failures(earlier) if not failure.passed][-2:]
    return [*request, *unresolved] if mid_turn else unresolved


def _full_length(event: Event) -> int:
    """Return how many characters of an event are worth showing when there is room."""
    if event.kind != kinds.TOOL:
        return 6000
    return 2400 if event.failed or event.action == kinds.EDIT else 800


def _shown(event: Event, scale: float) -> dict[str, Any]:
    limit = max(40, int(_full_length(event) * scale))
    if event.kind != kinds.TOOL:
        return {_LABELS[event.kind]: clip(event.text, limit)}
    text, output = clip(event.text, limit), clip(event.output, limit)
    values = {event.action: text, "files": event.paths[:5], "output": output, "failed": event.failed}
    return {"tool": event.tool[:60]} | {name: value for name, value in values.items() if value}


def _fitted(events: list[Event]) -> list[dict[str, Any]]:
    """Return the events as the model is shown them, all shortened alike until they fit in `EVENT_BYTES`."""
    events = [event for event in events if event.kind not in (kinds.END, kinds.COMPACT, kinds.CHECKPOINT)]
    for step in range(16):
        shown = [_shown(event, 0.75**step) for event in events]
        if len(json.dumps(shown, ensure_ascii=False).encode()) <= EVENT_BYTES:
            break
    return shown


def _checked(item: Observation, seen: str, known: Sequence[Note]) -> Draft:
    """Return a draft without what the model invented: files that no event names, and notes it was not shown."""
    files = [path for path in item.files if path and path in seen and not path.startswith(("/", "~", ".."))]
    return Draft(
        item.type,
        one_line(item.title, 160),
        [one_line(fact, 400) for fact in item.facts[:12] if fact.strip()],
        clip(item.narrative.strip(), 3000),
        [one_line(concept, 40) for concept in item.concepts[:5]],
        files[:15],
        [entry.id for entry in known if entry.id in item.supersedes],
    )


def _add_what_code_knows(drafts: list[Draft], batch: Batch) -> None:
    """Add the commit to the drafts, and a fix's exact error so that it is recognised when it comes again."""
    bugfixes = [draft for draft in drafts if draft.type == "bugfix"]
    for fix in failures(batch.events):
        if bugfixes and fix.passed_at >= batch.start and fix.error:
            draft = max(bugfixes, key=lambda draft: len(set(draft.files).intersection(fix.files)))
            draft.attempts = max(draft.attempts, fix.attempts)
            if signature(fix.error) not in signature(draft.body):
                draft.facts.insert(0, fix.failure_fact())
    commits = [commit for event in batch.new if (commit := shell.commit(event))]
    if len(commits) == 1:
        for draft in drafts:
            draft.commit = commits[0].sha

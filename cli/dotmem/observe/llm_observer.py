"""The observer that asks a model. It reads a stretch of conversation, usually in one call."""

import json
from collections.abc import Sequence

from dotmem.llm.client import Model, lean_schema
from dotmem.notes.failures import signature
from dotmem.notes.note import Note
from dotmem.notes.session import SessionSummary
from dotmem.observe import commits, stretches
from dotmem.observe.batch import Batch, Draft, WriteUp
from dotmem.observe.fixes import failures
from dotmem.observe.llm_answer import ObserverAnswer, checked, flagged
from dotmem.observe.llm_request import Request
from dotmem.privacy.values import REDACTED
from dotmem.settings import Settings
from dotmem.text import tokens

_OVERHEAD_TOKENS = 3000  # What a call takes for the known notes, the handbook and the answer.
_CHANGES = ("bugfix", "feature", "refactor", "change")


def observe(
    model: Model,
    stretch: Batch,
    so_far: SessionSummary,
    known: Sequence[Note],
    settings: Settings,
    taken: Sequence[Draft] = (),
) -> WriteUp:
    """Return what a model makes of a stretch. Raise ModelError unless every call gives a valid answer.

    `taken` holds what needed no model, and has been drafted from the stretch already.
    """
    result = WriteUp([], None)
    calls = stretches.calls(stretch.parts)
    for parts in calls:
        drafted = [draft.title for draft in (*taken, *result.drafts)]
        request = Request(stretch, parts, result.summary or so_far, known, settings.guidance, drafted)
        request.is_last = parts is calls[-1]
        answer = model.ask(
            request.system(), request.content(), ObserverAnswer, purpose="observe", unused=request.unused()
        )
        result.flags.add(flagged(answer, request))
        latest = checked(_redacted(answer, result.flags.secrets), request)
        result.drafts += latest.drafts
        result.summary = latest.summary or result.summary
        result.closed |= latest.closed
        result.withdrawn |= latest.withdrawn
        result.retired += latest.retired
        result.chapters += latest.chapters
        result.retired_lines += latest.retired_lines
    _add_errors(result.drafts, stretch)
    _add_commits(result.drafts, stretch)
    return _without_flagged(result, stretch)


def _redacted(answer: ObserverAnswer, secrets: list[str]) -> ObserverAnswer:
    """Return an answer in which no text has one of the secrets."""

    def redact(value: object) -> object:
        if isinstance(value, dict):
            return {key: item if key in ("type", "status", "section") else redact(item) for key, item in value.items()}
        if isinstance(value, list):
            return [redact(item) for item in value]
        if isinstance(value, str):
            for secret in secrets:
                value = value.replace(secret, REDACTED)
        return value

    return ObserverAnswer.model_validate(redact(answer.model_dump()))


def _without_flagged(result: WriteUp, stretch: Batch) -> WriteUp:
    """Leave out what rests on a turn that is off the record. Nothing says what summaries and titles rest on."""
    off_record = {part.id for turn in result.flags.among(stretch.with_earlier) for part in turn.parts}
    if off_record:
        result.drafts = [draft for draft in result.drafts if off_record.isdisjoint(draft.passages)]
        result.summary, result.chapters = None, []
    return result


def estimate(stretch: Batch) -> list[int]:
    """Return roughly how many tokens each of the calls on a stretch takes."""
    schema = json.dumps(lean_schema(ObserverAnswer))
    requests = [Request(stretch, parts, SessionSummary(), ()) for parts in stretches.calls(stretch.parts)]
    return [tokens(request.system() + request.content() + schema) + _OVERHEAD_TOKENS for request in requests]


def _add_errors(drafts: list[Draft], stretch: Batch) -> None:
    """Add a fix's exact error to its draft, so that the error is recognised when it comes again."""
    bugfixes = [draft for draft in drafts if draft.type == "bugfix"]
    for fix in failures(stretch.with_earlier):
        # A stretch has many failures that no note is about, so it takes a shared file to match them.
        sharing = [draft for draft in bugfixes if set(draft.files).intersection(fix.files)]
        if sharing and fix.passed_in in stretch.turns and fix.error and (not fix.after_edit or fix.attempts > 2):
            draft = max(sharing, key=lambda draft: len(set(draft.files).intersection(fix.files)))
            draft.attempts = max(draft.attempts, fix.attempts)
            if signature(fix.error) not in signature(draft.body):
                draft.facts.insert(0, fix.failure_fact())


def _add_commits(drafts: list[Draft], stretch: Batch) -> None:
    """Give each draft of a change the commit that made it, so that it is marked if that is reverted."""
    made = commits.with_files(stretch.turns)
    for draft in drafts:
        if draft.type in _CHANGES:
            draft.commit = commits.likeliest(made, draft.title, draft.files)

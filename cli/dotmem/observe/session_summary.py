"""Sums up a session by rules: what was asked, read, learned and done, and what is still open."""

from collections.abc import Sequence

from dotmem.cache.index.terms import terms
from dotmem.events import event as kinds
from dotmem.events.event import Event
from dotmem.notes.session import SessionSummary
from dotmem.observe import prose, shell
from dotmem.observe.batch import Batch, Draft
from dotmem.observe.fixes import Failure
from dotmem.observe.work_units import WorkUnit
from dotmem.text import one_line, tokens

_OPEN = "Unfinished: "


def of_batch(
    batch: Batch, units: list[WorkUnit], drafts: list[Draft], runs: list[Failure], open_steps: Sequence[str]
) -> SessionSummary:
    """Return the summary of one batch. `open_steps` are the next steps that the session had before it."""
    prompts = [at for at, event in enumerate(batch.events) if event.kind == kinds.PROMPT]
    requests = [one_line(batch.events[at].text, 300) for at in prompts if at >= batch.start or at == prompts[-1]]
    read = [path for event in batch.new if event.action == kinds.READ and not event.failed for path in event.paths]
    reports = [said for event in batch.new if event.kind == kinds.REPORT for said in prose.statements(event.text)[:1]]
    if any(prose.corrects(event.text) for event in batch.new if event.kind == kinds.ANSWER):
        reports = []  # the agent has weighed them, and found something wrong
    edited = [f"Edited {', '.join(each.files[:8])}" for each in units if each.files and not each.commit]
    committed = [f"Committed: {commit.subject}" for event in batch.new if (commit := shell.commit(event))]
    return SessionSummary(
        tuple(request for request in requests if tokens(request) > 3),
        tuple(dict.fromkeys(read)),
        (*(draft.title for draft in drafts if draft.type in ("bugfix", "discovery", "decision")), *reports),
        (*committed, *edited),
        tuple(_next_steps(batch, prompts, runs, open_steps)[:5]),
    )


def _next_steps(batch: Batch, prompts: list[int], runs: list[Failure], open_steps: Sequence[str]) -> list[str]:
    """Return what is left to do: an unfinished request, the agent's plans, and the commands that still fail."""
    starts = [at for at in prompts if at >= batch.start] or [max(prompts, default=0)]
    planned = [step for step in open_steps if not step.startswith(_OPEN) and not Failure.is_fact(step)]
    for start, end in zip(starts, [*starts[1:], None], strict=True):
        turn = batch.events[start:end]
        answer = next((event.text for event in reversed(turn) if event.kind == kinds.ANSWER), None)
        planned = prose.next_steps(answer or "") or [step for step in planned if not _taken_up(step, turn)]
    broken = [run.failure_fact() for run in runs if not run.passed][-2:]
    stopped = answer is None or prose.gave_up(answer)
    unfinished = [f"{_OPEN}{one_line(turn[0].text, 200)}"] if stopped and prompts and _acted(turn) else []
    return [*unfinished, *planned, *broken]


def _acted(turn: list[Event]) -> bool:
    return any(event.action == kinds.EDIT or shell.acts(event) for event in turn)


def _taken_up(step: str, turn: list[Event]) -> bool:
    """Return True if the turn did work, and either was a mere go-ahead or spoke of the step."""
    if turn[0].kind == kinds.PROMPT and prose.is_assent(turn[0].text):
        return any(event.action == kinds.EDIT or (shell.acts(event) and not shell.is_git(event)) for event in turn)
    wanted = set(terms(step))
    spoken = {term for event in turn if event.action != kinds.EDIT for term in terms(event.text[:2000])}
    return _acted(turn) and 2 * len(wanted & spoken) >= len(wanted)

"""Writing up past sessions, with the observers that write up live ones."""

from collections.abc import Iterator
from typing import Any

from dotmem import folders
from dotmem.cache.catalog import Entry
from dotmem.events import event as kinds
from dotmem.events.event import Event
from dotmem.importers.source import ALREADY_THERE, Job, Record, reworded
from dotmem.llm import budget
from dotmem.llm import client as models
from dotmem.notes import dates, session
from dotmem.notes.note import derived_id
from dotmem.notes.session import SessionSummary
from dotmem.observe import novelty, rules, to_notes
from dotmem.observe.batch import Batch, Draft, WriteUp
from dotmem.recall.workspace import Workspace
from dotmem.settings import Settings
from dotmem.text import count, one_line, tokens

MARK = "transcript_until"  # on each note: the time, in milliseconds, up to which its session has been written up
_MOST_EVENTS = 150
_LOOK_BACK = 80  # events, so that a failure in one batch can meet its fix in the next
_AROUND_EVENTS = 2000  # tokens of a call that are schema, background and answer
_MOST_FAILURES = 3


def batches(events: list[Event], start: int) -> Iterator[Batch]:
    """One a turn from `start` on. A trivial turn goes with the next."""
    for end, event in enumerate(events[start:], start + 1):
        if (forced := end == len(events) or end - start >= _MOST_EVENTS) or event.kind in kinds.BOUNDARIES:
            first = max(0, start - _LOOK_BACK)
            batch = Batch(events[first:end], start - first)
            if forced or not batch.is_trivial():
                yield batch
                start = end


def estimate(asked: list[Batch], settings: Settings) -> str:
    from dotmem.observe.llm_observer import EVENT_BYTES

    fixed = tokens(folders.template("prompts/observe.md")) + _AROUND_EVENTS
    sizes = (sum(tokens(event.text[:6000] + event.output[:2400]) + 20 for event in batch.new) for batch in asked)
    total = sum(fixed + min(size, EVENT_BYTES // 4) for size in sizes)
    left = max(0, settings.daily_tokens - sum(budget.spent_today().values()))
    cost = f"A model would take {count(len(asked), 'call')} and about {round(total, -3):,} tokens."
    shortfall = f"Only {left:,} are left of today's `daily_tokens`, so rules would write the rest."
    return f"{cost} {shortfall}" if total > left else cost


class TranscriptObserver:
    """Is given sessions oldest first."""

    def __init__(self, workspace: Workspace, job: Job, model: models.Model | None) -> None:
        self.workspace = workspace
        self.job = job
        self.model = model
        self.failures = 0
        self.written: set[tuple[str, str]] = set()
        self.decisions: list[Entry] = []  # all that a past session may supersede: memory's own may be newer than it

    def write_up(self, waiting: list[Batch]) -> Iterator[Record]:
        first = waiting[0].new[0]
        held = self.workspace.read(lambda catalog: to_notes.session_note(catalog, first.session), quick=True)
        account = before = session.parse(held.body if held else "")
        for batch in waiting:
            result = self._observe(batch, account)
            account = result.account or account
            for number, draft in enumerate(result.drafts):
                if self._is_new(draft):
                    yield self._observation(batch, number, draft)
        if account != before:
            title = next((part[0] for part in (account.request, account.completed, account.learned) if part), "Session")
            values = _origin(waiting[-1]) | {"type": "session", "title": one_line(title, 100), "body": account.render()}
            values |= {"created": dates.iso(first.time), "updated": values["created"]}
            yield Record(first.session, ("transcript session", first.session), values, reworded)

    def _observe(self, batch: Batch, so_far: SessionSummary) -> WriteUp:
        if self.model and self.failures < _MOST_FAILURES and not batch.is_small_talk():
            from dotmem.observe import llm_observer

            try:
                result, self.failures = llm_observer.observe(self.model, batch, so_far, self.decisions[-8:]), 0
                return result
            except models.ModelError as error:
                self.failures += 1
                self.job.tell(f"Rules write {'the rest' if self.failures == _MOST_FAILURES else 'a turn'}: {error}.")
        return rules.observe(batch, so_far, self.decisions[-50:])

    def _is_new(self, draft: Draft) -> bool:
        repeated = (draft.title, draft.body) in self.written
        self.written.add((draft.title, draft.body))
        if repeated or self.workspace.read(
            lambda _: novelty.already_known(self.workspace, draft.title, draft.body), quick=True
        ):
            self.job.left_out[ALREADY_THERE] += 1
            return False
        return True

    def _observation(self, batch: Batch, number: int, draft: Draft) -> Record:
        opening = batch.new[0]  # and not the session, which a fork changes
        identity = ("transcript", str(opening.time), opening.text[:200], str(number))
        if draft.type == "decision":
            self.decisions.append(Entry({"id": derived_id(*identity), "type": draft.type, "title": draft.title}))
        names = ("type", "title", "body", "concepts", "files", "supersedes", "commit")
        values = _origin(batch) | {name: getattr(draft, name) for name in names}
        values["symbols"] = to_notes.symbols_in(self.job.project, draft.files, f"{draft.title}\n{draft.body}")
        values["extra"] |= {"attempts": draft.attempts} if draft.attempts > 1 else {}
        return Record(opening.session, identity, values)


def _origin(batch: Batch) -> dict[str, Any]:
    last = batch.last
    values = {"session": last.session, "agent": last.agent, "branch": last.branch, "created": dates.iso(last.time)}
    return {**values, "extra": {MARK: round(last.time * 1000)}}

"""Suggestions: what might be a rule, and becomes one only if the user accepts it.

They are read from the conversations each time, so one goes when its words are forgotten. All that is stored is the id
of each one that the user has accepted or dismissed.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from dotmem.errors import AmbiguousError, NotFoundError
from dotmem.notes import scope
from dotmem.notes.note import Note, derived_id
from dotmem.notes.passage import Passage
from dotmem.notes.scope import Limits
from dotmem.notes.turn import REPLY
from dotmem.observe import novelty, quoted_rules, stated_rules
from dotmem.operations import personal, save
from dotmem.recall.precedence import standing_rules
from dotmem.recall.workspace import Workspace
from dotmem.store import layout
from dotmem.store.change import Change
from dotmem.writing.conversations import writing_conversations

_MAX_QUOTES = 5
_SHORTEST_NAME = 3  # characters of an id


class Remark(NamedTuple):
    quote: str
    passage: Passage


class Suggestion(NamedTuple):
    id: str  # the same whenever it is found again
    title: str  # the rule that it would be
    remarks: list[Remark]  # the newest first

    @property
    def sessions(self) -> int:
        return len({remark.passage.session for remark in self.remarks})

    @property
    def quotes(self) -> list[str]:
        return list(dict.fromkeys(remark.quote for remark in self.remarks))[:_MAX_QUOTES]

    @property
    def last_said(self) -> str:
        return self.remarks[0].passage.created


def _bare_orders(workspace: Workspace) -> Iterator[Suggestion]:
    """Yield each "always" and "never" that the user typed, and each explicit form that left a doubt."""
    messages: dict[str, list[Passage]] = {}
    for passage in workspace.passages.by_person():
        if passage.is_typed and passage.role != REPLY:
            messages.setdefault(passage.part, []).append(passage)
    found: dict[str, Suggestion] = {}
    for passages in sorted(messages.values(), key=lambda passages: passages[0].created, reverse=True):
        for said in stated_rules.statements("\n\n".join(passage.body for passage in passages)):
            if not said.is_explicit:
                name = derived_id("suggestion", *novelty.claim(said.rule), *novelty.decisive_words(said.rule))
                title = f"{said.rule}. {said.addition}".rstrip(". ")
                found.setdefault(name, Suggestion(name, title, [])).remarks.append(Remark(said.sentence, passages[0]))
    yield from found.values()


# Each way to find suggestions. All the rest of this module holds for whatever they yield.
_FINDERS: tuple[Callable[[Workspace], Iterator[Suggestion]], ...] = (_bare_orders,)


def waiting(workspace: Workspace) -> list[Suggestion]:
    """Return the suggestions that are neither settled nor a rule yet, by their number of sessions and then by date."""
    settled = workspace.passages.store.ledger(layout.UNLISTED)
    rules = standing_rules(workspace.library.of_rules)
    found = [each for finder in _FINDERS for each in finder(workspace) if each.id not in settled]
    new = [each for each in found if not any(_is_covered(each, rule) for rule in rules)]
    return sorted(new, key=lambda each: (each.sessions, each.last_said), reverse=True)


def _is_covered(suggestion: Suggestion, rule: Note) -> bool:
    cited = [remark for remark in suggestion.remarks if remark.passage.part in rule.passages]
    is_quoted = any(quoted_rules.overlap(remark.quote, quoted_rules.quote_of(rule)) for remark in cited)
    return is_quoted or novelty.same_claim(suggestion.title, rule.title)


def find(workspace: Workspace, name: str) -> Suggestion:
    """Return the suggestion that an id, or a unique start of one, names."""
    found = [each for each in waiting(workspace) if len(name) >= _SHORTEST_NAME and each.id.startswith(name)]
    if not found:
        raise NotFoundError(f"No suggestion has the id `{name[:80]}`. `dotmem suggestions` lists them.")
    if len(found) > 1:
        raise AmbiguousError(f"`{name}` could be any of {', '.join(each.id for each in found)}. Give more of it.")
    return found[0]


def named(workspace: Workspace, name: str) -> Suggestion | None:
    """Return the suggestion that a name stands for, unless it stands for a note, a passage or nothing."""
    try:
        workspace.resolve(name)
    except AmbiguousError:
        raise
    except NotFoundError:
        found = [each for each in waiting(workspace) if len(name) >= _SHORTEST_NAME and each.id.startswith(name)]
        return found[0] if len(found) == 1 else None
    return None


def accept(workspace: Workspace, suggestion: Suggestion, whose: str, limits: Limits) -> Note:
    """Make a suggestion a rule of the user's own. It cites where it was last said, so that forgetting finds it."""
    said = suggestion.remarks[0].passage
    request = save.Request(
        "", suggestion.title, "rule", by_person=True, session=said.session, passages=[said.part], limits=limits
    )
    saved = save.save(workspace, request) if whose == scope.PROJECT else personal.remember(workspace, request, whose)
    set_settled(workspace, suggestion.id)
    return saved.note


def set_settled(workspace: Workspace, suggestion_id: str, *, is_settled: bool = True) -> None:
    """Take a suggestion off the list for good, or put it back. The ledger syncs with the conversations."""
    with writing_conversations(workspace, index=False) as writer:
        ids = writer.store.ledger(layout.UNLISTED) - {suggestion_id}
        ledger = layout.ledger_bytes(ids | {suggestion_id} if is_settled else ids)
        subject = f"{'Settle' if is_settled else 'Reopen'} the suggestion {suggestion_id}"
        writer.commit(Change("suggestion", subject, files={layout.UNLISTED: ledger}, by_person=True))

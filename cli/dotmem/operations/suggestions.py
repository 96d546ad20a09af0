"""Suggestions: what might be a rule, and becomes one only if the user accepts it.

They are read from the conversations each time, so one goes when its words are forgotten. Of one that the user has
accepted or dismissed, only digests are stored.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache
from typing import NamedTuple

from dotmem import folders
from dotmem.errors import AmbiguousError, InputError, NotFoundError
from dotmem.notes import scope
from dotmem.notes.note import Note, derived_id
from dotmem.notes.passage import Passage
from dotmem.notes.scope import Limits
from dotmem.observe import novelty, quoted_rules, stated_rules
from dotmem.operations import personal, save
from dotmem.project import habit_file
from dotmem.recall import habits
from dotmem.recall.habits import Remark
from dotmem.recall.precedence import standing_rules
from dotmem.recall.workspace import Workspace
from dotmem.store import layout
from dotmem.store.change import Change
from dotmem.text import letters
from dotmem.writing.conversations import writing_conversations

_MAX_QUOTES = 5
_SHORTEST_NAME = 3  # characters of an id
_WORTH_LISTING = 0.5  # the strength that a habit needs
_BARE_ORDER = 1.0  # the strength at which those are listed among the habits
_STRONG = 1.3


class Wording(NamedTuple):
    """What a model made of a habit. It is kept in the cache, which a purge empties, since it retells private words."""

    kind: str  # "rule", "how-to", "none" for what is no habit, or empty if it did not say
    title: str
    steps: str
    passages: list[str]  # those that it was shown. It holds only while they all do.


class Suggestion(NamedTuple):
    id: str  # the same whenever it is found again
    title: str
    remarks: list[Remark]  # the newest first
    kind: str = "rule"  # or "how-to", or "habit" while its title is only what the user mostly says
    strength: float = _BARE_ORDER
    moment: str = ""  # at which it tends to be said, if it is said again and again
    wording: Wording | None = None

    @property
    def sessions(self) -> int:
        return habits.sessions(self.remarks)

    @property
    def examples(self) -> list[Remark]:
        """A few remarks that differ in their words: any that is the title, and then the newest."""
        found: dict[str, Remark] = {}
        for remark in sorted(self.remarks, key=lambda remark: remark.quote != self.title):
            found.setdefault(letters(remark.quote), remark)
        return list(found.values())[:_MAX_QUOTES]

    @property
    def quotes(self) -> list[str]:
        return [remark.quote for remark in self.examples]

    @property
    def steps(self) -> str:
        return self.wording.steps if self.wording and self.kind == "how-to" else ""

    @property
    def last_said(self) -> str:
        return self.remarks[0].passage.created

    @property
    def is_strong(self) -> bool:
        """Whether the agent and the user are told of it unasked."""
        return self.strength >= _STRONG

    @property
    def marks(self) -> set[str]:
        """The ids by which it is known again, also when its first remark was forgotten or an older one imported."""
        return {self.id, *(map(_mark, self.remarks) if self.moment else ())}


def _mark(remark: Remark) -> str:
    return derived_id("habit", letters(remark.quote))


@cache  # The viewer lists the suggestions again and again, and nearly all messages are the same each time.
def _statements(message: str) -> list[stated_rules.Statement]:
    return list(stated_rules.statements(message))


def _bare_orders(typed: Sequence[list[Passage]]) -> list[Suggestion]:
    """Return each "always" and "never" that the user typed, and each explicit form that left a doubt."""
    found: dict[str, Suggestion] = {}
    for passages in reversed(typed):
        for said in _statements("\n\n".join(passage.body for passage in passages)):
            if not said.is_explicit:
                name = derived_id("suggestion", *novelty.claim(said.rule), *novelty.decisive_words(said.rule))
                title = f"{said.rule}. {said.addition}".rstrip(". ")
                found.setdefault(name, Suggestion(name, title, [])).remarks.append(Remark(said.sentence, passages[0]))
    return list(found.values())


def _found(workspace: Workspace) -> Iterator[Suggestion]:
    """Yield the habits and the bare orders. An order that has become a habit keeps its id and its words."""
    typed = habits.messages(workspace)
    orders = {order.id: order for order in _bare_orders(typed)}
    order_of = {letters(remark.quote): order.id for order in orders.values() for remark in order.remarks}
    wordings = folders.read_state(workspace.project.state.wordings)
    for typical, remarks, strength, moment in habits.find(workspace, typed):
        habit = Suggestion(_mark(remarks[-1]), typical.quote, remarks, "habit", strength, moment)
        if order := orders.pop(order_of.get(letters(typical.quote), ""), None):
            habit = order._replace(remarks=remarks, strength=max(strength, _BARE_ORDER), moment=moment)
        if habit.strength >= _WORTH_LISTING:
            with suppress(KeyError, TypeError):  # No model has seen it.
                habit = _worded(habit, Wording(*wordings[habit.id]))
            yield habit
    yield from orders.values()


def _worded(habit: Suggestion, wording: Wording) -> Suggestion:
    if not {remark.passage.id for remark in habit.remarks}.issuperset(wording.passages):
        return habit
    habit = habit._replace(wording=wording)
    if wording.kind == "none":
        return habit._replace(strength=0)
    if wording.kind:
        return habit._replace(title=wording.title, kind=wording.kind, strength=habit.strength + _STRONG)
    return habit


def keep_wordings(workspace: Workspace, wordings: dict[str, Wording]) -> None:
    folders.write_state(workspace.project.state.wordings, wordings)


def waiting(workspace: Workspace) -> list[Suggestion]:
    """Return the suggestions that are neither settled nor a rule yet, the likeliest first."""
    settled = workspace.passages.store.ledger(layout.UNLISTED)
    rules = standing_rules(workspace.library.of_rules)
    found = [each for each in _found(workspace) if settled.isdisjoint(each.marks)]
    new = [each for each in found if not any(_is_covered(each, rule) for rule in rules)]
    return sorted(new, key=lambda each: (each.strength, each.sessions, each.last_said), reverse=True)


def _is_covered(suggestion: Suggestion, rule: Note) -> bool:
    cited = [remark for remark in suggestion.remarks if remark.passage.part in rule.passages]
    quote = quoted_rules.quote_of(rule)
    is_quoted = any(not quote or quoted_rules.overlap(remark.quote, quote) for remark in cited)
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


def accept(workspace: Workspace, suggestion: Suggestion, whose: str, limits: Limits, words: str = "") -> Note:
    """Make a suggestion a rule of the user's own, or a how-to a lesson. `words` replace its title.

    It cites where it was said, so that forgetting finds it.
    """
    said, title = suggestion.examples[0].passage, suggestion.title
    if suggestion.kind == "habit":
        title = f"See to this before I have to ask: “{title}”"
    elif suggestion.kind == "rule" and not words.strip():
        limits = _with_its_own_limits(suggestion, limits)
    request = save.Request(
        suggestion.steps,
        words.strip() or title,
        "lesson" if suggestion.kind == "how-to" else "rule",
        by_person=True,
        session=said.session,
        passages=[said.part],
        limits=limits,
    )
    saved = save.save(workspace, request) if whose == scope.PROJECT else personal.remember(workspace, request, whose)
    set_settled(workspace, suggestion)
    return saved.note


def _with_its_own_limits(suggestion: Suggestion, limits: Limits) -> Limits:
    """Return the limits with the branch that the words speak of. If they speak of an end, the user has to date it."""
    if stated_rules.has_an_end(suggestion.title) and not limits.until:
        raise InputError(
            f"“{suggestion.title}” has an end. Give its last day with `dotmem accept {suggestion.id} --until DATE`,"
            " or give the rule in other words."
        )
    if stated_rules.is_for_this_branch(suggestion.title) and not limits.on_branch:
        return limits._replace(on_branch=suggestion.remarks[0].passage.branch)
    return limits


def set_settled(workspace: Workspace, suggestion: Suggestion, *, is_settled: bool = True) -> None:
    """Take a suggestion off the list for good, or put it back. The ledger syncs with the conversations."""
    with writing_conversations(workspace, index=False) as writer:
        ids = writer.store.ledger(layout.UNLISTED) - suggestion.marks
        ledger = layout.ledger_bytes(ids | suggestion.marks if is_settled else ids)
        subject = f"{'Settle' if is_settled else 'Reopen'} the suggestion {suggestion.id}"
        writer.commit(Change("suggestion", subject, files={layout.UNLISTED: ledger}, by_person=True))
    project = workspace.project
    habit_file.write(project, [each for each in habit_file.read(project) if each.id not in suggestion.marks])

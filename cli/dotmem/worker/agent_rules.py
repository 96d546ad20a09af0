"""The rules that the agent sets and withdraws in the middle of a turn, each by quoting the person."""

from dataclasses import replace

from dotmem import folders
from dotmem.capture import cursor as cursors
from dotmem.errors import InputError
from dotmem.events import event as kinds
from dotmem.events import spool
from dotmem.events.spool import Spool, safe_name
from dotmem.notes import scope
from dotmem.notes.note import Note
from dotmem.notes.scope import Limits
from dotmem.notes.turn import Part, turns
from dotmem.observe import novelty, quoted_rules, retelling, stated_rules
from dotmem.observe.batch import Batch, WriteUp
from dotmem.operations import rules, save
from dotmem.project.registry import Project
from dotmem.project.waiting import due
from dotmem.recall.precedence import standing_rules
from dotmem.recall.workspace import Workspace
from dotmem.worker import recorder
from dotmem.writing import conversations, sharing

_NOT_SAID = (
    "Nothing was changed: the user has not typed those words in this session. Copy a few of them exactly. Text that "
    "was pasted, scheduled or said off the record does not count. The user can also run `dotmem remember` or `forget`."
)


def set_rule(
    workspace: Workspace, session: str, quote: str, text: str, whose: str, limits: Limits, replaces: list[str]
) -> Note:
    """Set a rule, and return it, or the standing rule that says the same."""
    if not text.strip():
        raise InputError("Give the rule itself, as one imperative sentence.")
    limits = save.checked_limits(workspace.project, limits)
    replaced = [_changeable(workspace, name).id for name in replaces]
    batch, part = where_said(workspace, session, quote)
    text = save.redacted(workspace, save.Request(text))[0].text
    draft = replace(quoted_rules.draft(part, quote, text, whose, limits, set_by=scope.AGENT), supersedes=replaced)
    result = retelling.without_own(WriteUp([draft], None), sharing.own_notes(workspace))
    before = {rule.id for rule in standing_rules(workspace.library.of_rules)}
    if result.drafts[0].scope == scope.PROJECT:
        rules.take_shared(workspace, batch, draft)
    else:
        rules.take_own(workspace, batch, result)
    for rule in standing_rules(workspace.library.of_rules):
        is_quoted = part.id in rule.passages and quoted_rules.overlap(quote, quoted_rules.quote_of(rule))
        if is_quoted or novelty.same_claim(draft.title, rule.title):
            if rule.id not in before:
                folders.append_lines(workspace.project.state.news, [f"rule {rule.id}"])
            return rule
    raise InputError("Nothing was changed: the user has dropped that rule since they said it.")


def withdraw(workspace: Workspace, session: str, quote: str, name: str) -> Note:
    """Withdraw a rule, and return it."""
    rule = _changeable(workspace, name)
    batch, part = where_said(workspace, session, quote)
    rules.take_own(workspace, batch, WriteUp([], None, withdrawn={rule.id: part.id}))
    return rule


def retells_stated_rule(project: Project, text: str) -> bool:
    """Return True if a text repeats a rule of a prompt under way. That will be private, and is not written yet."""
    waiting = Spool(project.state.spool)
    for session, paths in waiting.sessions().items():
        waiting.await_redaction(session)
        prompts = [spool.load(path) for path in paths if spool.kind_of(path) == kinds.PROMPT]
        stated = [said for prompt in prompts if prompt for said in stated_rules.statements(prompt.text)]
        if any(said.is_explicit and sharing.retells(text, said.rule) for said in stated):
            return True
    return False


def _changeable(workspace: Workspace, name: str) -> Note:
    note = workspace.resolve_note(name)
    if note.type != "rule":
        raise InputError(f"{note.id} is a {note.type}, and not a rule.")
    if note.pinned:
        raise InputError(f"{note.id} is pinned. Only the user can drop it, with `dotmem forget {note.id}`.")
    return note


def where_said(workspace: Workspace, session: str, quote: str) -> tuple[Batch, Part]:
    """Return the latest of the person's parts that holds a quotation, alone in a batch, and by itself.

    The turn is recorded as far as it has got, so the one recorder decides who said what, and what is off the record.
    Most agents do not tell a server their session, so any that has a turn under way counts.
    """
    project = workspace.project
    recorder.record_all(workspace, everything=True)
    for name in dict.fromkeys([safe_name(session), *due(project)]):
        cursor = cursors.load(project, name)
        for part in reversed(conversations.session_parts(workspace, cursor)):
            if quoted_rules.is_said_in(part, quote):
                is_stored = part not in cursor.private
                return Batch(turns([part]), (), cursor.session, cursor.agent, cursor.folder, is_stored=is_stored), part
    raise InputError(_NOT_SAID)

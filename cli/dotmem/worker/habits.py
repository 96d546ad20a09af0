"""Keeps the user's habits ready: has a model word the new ones, lists the strongest for hooks, and offers each once."""

import os

from dotmem import folders
from dotmem.llm import client as models
from dotmem.operations import suggestions
from dotmem.operations.suggestions import Suggestion, Wording
from dotmem.project import habit_file, schedule
from dotmem.project.announcement import SUGGESTED
from dotmem.project.background import reported
from dotmem.recall.workspace import Workspace
from dotmem.upkeep import hindsight

_PASSAGES_A_MINUTE = 3000  # A larger memory takes longer to go through, and so is gone through less often.
_RETRY = 6 * 3600  # seconds, after no model answered
_PER_CALL = 8
_QUOTES_TOLD = 2


def prepare(workspace: Workspace) -> None:
    project = workspace.project
    if not (workspace.settings.conversations and project.conversations.exists()):
        return
    pause = workspace.passages.count(aged=False) // _PASSAGES_A_MINUTE * 60
    if os.path.exists(project.state.habits) and not schedule.is_due(project, "habits", pause):
        return
    schedule.mark_done(project, "habits")
    habits = _habits(workspace)
    with reported(project, "The model did not word your habits"):
        if _word(workspace, habits):
            habits = _habits(workspace)
    strong = [each for each in habits if each.is_strong]
    habit_file.write(project, [_listed(each) for each in strong])
    _offer(workspace, strong)


def _habits(workspace: Workspace) -> list[Suggestion]:
    return [each for each in suggestions.waiting(workspace) if each.moment]


def _word(workspace: Workspace, habits: list[Suggestion]) -> bool:
    """Show a model the groups that none has seen, and return True if it answered."""
    project, settings = workspace.project, workspace.settings
    kept = {each.id: each.wording for each in habits if each.wording}
    suggestions.keep_wordings(workspace, kept)  # That drops those whose quotes were forgotten.
    if not (settings.may_use_model() and schedule.is_due(project, "unanswered-habits", _RETRY)):
        return False
    origin = models.Origin(project, automatic=True)
    new = []
    for habit in (each for each in habits[:_PER_CALL] if not each.wording):
        if remarks := [each for each in habit.remarks[:20] if hindsight.may_show(workspace, origin, each.passage)]:
            new.append((habit, habit._replace(remarks=remarks).examples))
    if not new:
        return False
    schedule.mark_done(project, "unanswered-habits")
    if not (model := models.choose(settings, origin)):
        return False
    from dotmem.upkeep import habit_wording  # It imports pydantic, which is slow.

    groups: list[dict[str, object]] = [
        {"sessions": habit.sessions, "followed": habit.moment, "quotes": [each.quote for each in shown]}
        for habit, shown in new
    ]
    for (habit, shown), verdict in zip(new, habit_wording.ask(model, groups), strict=True):
        words = (verdict.kind, verdict.title, verdict.steps) if verdict else ("", "", "")
        kept[habit.id] = Wording(*words, passages=[each.passage.id for each in shown])
    suggestions.keep_wordings(workspace, kept)
    folders.remove(project.state.last_run("unanswered-habits"))
    return True


def _listed(habit: Suggestion) -> habit_file.Listed:
    places = []
    for quote, passage in habit.examples[:_QUOTES_TOLD]:
        if (start := passage.body.find(quote)) >= 0:
            places.append(f"{passage.id}:{start}:{start + len(quote)}")
    return habit_file.Listed(habit.id, habit.moment, str(habit.sessions), *places)


def _offer(workspace: Workspace, habits: list[Suggestion]) -> None:
    """Leave the strongest habit that the user has not been offered in the news, unless one is waiting there."""
    state = workspace.project.state
    offered = set(folders.read_lines(state.offered))
    new = next((each for each in habits if offered.isdisjoint(each.marks)), None)
    is_waiting = any(line.startswith(SUGGESTED) for line in folders.read_lines(state.news))
    if new and workspace.settings.notices and not is_waiting:
        folders.append_lines(state.offered, sorted(new.marks))
        folders.append_lines(state.news, [f"{SUGGESTED} {new.id}"])

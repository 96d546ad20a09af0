"""What a reminder says at an error that an earlier conversation met: the steps that got past it."""

from collections.abc import Sequence

from dotmem.cache.index.terms import terms
from dotmem.cache.library import Library
from dotmem.hook.episode_reminders import item_of
from dotmem.hook.reminder_items import Item
from dotmem.notes import actions, failures
from dotmem.notes.actions import Action, Run
from dotmem.notes.passage import Passage
from dotmem.notes.turn import AGENT
from dotmem.observe import runs
from dotmem.recall import settled
from dotmem.recall.abridging import abridged
from dotmem.text import one_line

ROOM = 900  # bytes for what the agent said
MAX_STEPS = 4  # of the actions that got past an error


def items(library: Library, met_in: Sequence[Passage], output: str) -> list[Item]:
    """Return an item on the latest episode that met an error and got past it. `met_in` are lists of actions."""
    signatures = failures.signatures(output)
    query = dict.fromkeys(terms(failures.headline(output)), 1.0)
    for passage in met_in:
        episode = settled.about(library, passage).episode
        done = [(turn, action) for turn in episode.turns for action in turn.actions]
        steps = _way_past([action for _, action in done], signatures)
        if not steps:
            continue
        turn = done[steps[-1]][0]
        between = [_brief(done[at][1]) for at in steps[1:-1]][-MAX_STEPS:]
        lines = [actions.render([_brief(done[steps[0]][1]), *between, _brief(done[steps[-1]][1])])]
        said = [part for part in turn.parts if part.speaker == AGENT and not part.role]
        said = [part for part in said if not part.text.endswith((":", "："))]  # Those only lead in to a step.
        query |= dict.fromkeys(terms(actions.render(between)), 1.0)
        if said:
            words = abridged("\n\n".join(part.text for part in said), ROOM, query)
            lines.append(f"The agent said: {words}")
        if item := item_of(library, episode, lines, [passage, *episode.passages_of(said)], ""):
            return [item._replace(name=passage.turn)]
    return []


def _way_past(done: Sequence[Action], signatures: Sequence[str]) -> range:
    """Return the places of the actions from the last run with an error to the next of that program without it."""
    failed = [at for at, action in enumerate(done) if isinstance(action, Run) and _shows(action, signatures)]
    if not failed:
        return range(0)
    error = done[failed[-1]]
    for at in range(failed[-1] + 1, len(done)):
        run = done[at]
        if isinstance(run, Run) and isinstance(error, Run) and _gets_past(run, error):
            return range(failed[-1], at + 1)
    return range(0)


def _shows(run: Run, signatures: Sequence[str]) -> bool:
    held = failures.remembered(run.output)
    return not run.commit and any(signature in text for signature in signatures for text in held)


def _gets_past(run: Run, failed: Run) -> bool:
    """Skipping a check is no way past its error."""
    return not run.failed and bool(run.commit or runs.retries(run, failed)) and not runs.skips_checks(run, failed)


def _brief(action: Action) -> Action:
    if not isinstance(action, Run):
        return action._replace(paths=action.paths[:5])
    return Run(one_line(action.command, 120), action.outcome)

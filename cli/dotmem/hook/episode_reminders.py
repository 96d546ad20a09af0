"""What a reminder says of an episode: any note that was made of it, and then its account."""

from collections.abc import Sequence

from dotmem.cache.index.terms import terms
from dotmem.cache.library import Library
from dotmem.hook.reminder_items import Item, describe
from dotmem.notes import actions, dates, failures
from dotmem.notes.actions import Action, Run
from dotmem.notes.note import OBSERVATION_TYPES, TOOLING, Note
from dotmem.notes.passage import Passage
from dotmem.notes.turn import AGENT
from dotmem.observe import runs
from dotmem.recall import settled
from dotmem.recall.abridging import abridged
from dotmem.recall.account import Focus, account
from dotmem.recall.episode import Episode
from dotmem.recall.settled import Found
from dotmem.text import one_line

ROOM = 2_000  # bytes for one account
ROOM_FOR_TWO = 3_200
ERROR_ROOM = 900
MAX_STEPS = 4  # of the actions that got past an error


def items(library: Library, found: Sequence[Found], prompt: str) -> list[Item]:
    """Return an item for each episode that has something to tell. Two share the room."""
    room = ROOM if len(found) == 1 else ROOM_FOR_TWO // 2
    known = frozenset(terms(prompt[:20_000]))
    made: list[Item] = []
    for each in found:
        focus = Focus(each.match.query, each.match.scores, known, prompt.rstrip().endswith(("?", "？")))
        told = account(each.episode, focus, room)
        if each.is_later_word:
            remark = ", the later word on what follows"
        else:
            remark = ", before that" if made and found[0].is_later_word else ""
        notes = [note for note in _notes_of(library, each.episode) if note.title.rstrip(".") not in told.text]
        if item := _item(library, each.episode, told.lines, told.passages, remark):
            lead = [describe(note) for note in notes[:1]]
            made.append(item._replace(text="\n".join([*lead, item.text]), also=tuple(notes[:1])))
    return made


def of_error(library: Library, met_in: Sequence[Passage], output: str) -> list[Item]:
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
        query |= dict.fromkeys(terms(actions.render(between)), 1.0)
        if said:
            words = abridged("\n\n".join(part.text for part in said), ERROR_ROOM, query)
            lines.append(f"The agent said: {words}")
        if item := _item(library, episode, lines, [passage, *episode.passages_of(said)], ""):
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


def _item(library: Library, episode: Episode, lines: list[str], quoted: list[Passage], remark: str) -> Item | None:
    """Return nothing if any of it has been forgotten or edited since the catalog was made."""
    source = library.passages.source
    if not lines or not all(map(source.as_now, quoted)):
        return None
    first = episode.passages[0]
    heading = f"- {first.id} {dates.day(episode.passages[-1].created)} {first.type}{remark}"
    return Item(episode.id, first, "\n  ".join([heading, *"\n".join(lines).split("\n")]))


def _notes_of(library: Library, episode: Episode) -> list[Note]:
    """Return the current notes that rest on an episode, decisions first."""
    notes = [note for note in library.notes.of_session(episode.session) if note.type in (*OBSERVATION_TYPES, "lesson")]
    notes = [note for note in notes if episode.led_to(note) and not note.superseded_by]
    notes = [note for note in notes if TOOLING not in note.concepts]  # Those are told when their error comes.
    return sorted(notes, key=lambda note: note.type != "decision")

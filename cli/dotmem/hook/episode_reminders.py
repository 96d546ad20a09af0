"""What a reminder says of an episode: any note that was made of it, and then its account."""

from collections.abc import Callable, Sequence

from dotmem.cache.index.terms import terms
from dotmem.cache.library import Library
from dotmem.hook.reminder_items import Item
from dotmem.notes import dates
from dotmem.notes.passage import Entry, Passage
from dotmem.recall.account import Focus, account
from dotmem.recall.episode import Episode
from dotmem.recall.settled import Found, notes_of, written_since

ROOM = 2_000  # bytes for one account
ROOM_FOR_TWO = 3_200


def items(
    library: Library, found: Sequence[Found], prompt: str, of_notes: Callable[[Sequence[Entry]], list[Item]]
) -> list[Item]:
    """Return an item for each episode that has something to tell, after its note. Two share the room.

    `of_notes` gives the items for those of some notes and lines that may be told.
    """
    room = ROOM if len(found) == 1 else ROOM_FOR_TWO // 2
    known = frozenset(terms(prompt[:20_000]))
    made: list[Item] = []
    for each in found:
        focus = Focus(each.match.query, each.match.scores, known, prompt.rstrip().endswith(("?", "？")))
        told = account(each.episode, focus, room)
        notes = notes_of(library, each.episode)
        newer = written_since(library, notes)
        remark = ", before that" if newer or (made and found[0].is_later_word) else ""
        if each.is_later_word:
            remark = ", the later word on what follows"
        if item := item_of(library, each.episode, told.lines, told.passages, remark):
            untold = [note for note in notes if note.title.rstrip(".") not in told.text]
            made += [*(of_notes(newer) or of_notes(untold)[:1]), item]
    return made


def item_of(library: Library, episode: Episode, lines: list[str], quoted: list[Passage], remark: str) -> Item | None:
    """Return nothing if any of it has been forgotten or edited since the catalog was made."""
    source = library.passages.source
    if not lines or not all(map(source.as_now, quoted)):
        return None
    first = episode.passages[0]
    heading = f"- {first.id} {dates.day(episode.passages[-1].created)} {first.type}{remark}"
    return Item(episode.id, first, "\n  ".join([heading, *"\n".join(lines).split("\n")]))

"""The account that a search gives with its best passage, so that one search says how a matter ended."""

from collections.abc import Mapping, Sequence
from functools import partial

from dotmem.notes import dates
from dotmem.notes.passage import Passage
from dotmem.recall import settled
from dotmem.recall.abridging import abridged
from dotmem.recall.account import Focus, account, ending_of
from dotmem.recall.commit_links import episode_behind
from dotmem.recall.episode import Episode, episode_of
from dotmem.recall.excerpts import sentences
from dotmem.recall.hits import Hit
from dotmem.recall.present import name_of
from dotmem.recall.workspace import Workspace

ROOM = 1200  # bytes
LATER_ROOM = 400
_NEWER = 2  # notes and lines that have been written since
_LOOKED_AT = 10  # hits, among which a later word is looked for


def best_account(
    workspace: Workspace, hits: Sequence[Hit], query: Mapping[str, float], passage: Passage, seen: frozenset[str]
) -> str:
    """Return the account of a passage's episode, after any later word on it, without the sentences `seen` already."""
    library = workspace.library
    episode = episode_behind(library, passage) if passage.commit else episode_of(library, passage)
    if not episode:
        return ""
    focus = Focus(query, {hit.note.key: hit.score for hit in hits}, seen=seen)
    lines = account(episode, focus, ROOM).lines
    later = _later_word(workspace, episode, hits)
    ending = ending_of(later.turns) if later else None
    if ending and ending.answer:
        words = abridged(ending.answer.text, LATER_ROOM, query)
        lines.insert(0, f"The later word, {dates.day(ending.answer.time)} [{ending.answer.id}]: {words}")
    for entry in settled.written_since(library, settled.notes_of(library, episode))[:_NEWER]:
        words = name_of(entry, LATER_ROOM)
        if not all(sentence.wording in seen for sentence in sentences(words)):
            lines.insert(0, f"Memory now says [{entry.id}]: {words}")
    return "\n".join(lines)


def _later_word(workspace: Workspace, episode: Episode, hits: Sequence[Hit]) -> Episode | None:
    passages = [hit.note for hit in hits[:_LOOKED_AT] if isinstance(hit.note, Passage)]
    passages = [each for each in passages if not each.is_record]
    later = {each.episode: each for each in passages if (each.created, each.key) > episode.ended}
    others = [settled.about(workspace.library, passage) for passage in later.values()]
    found = settled.later_word(episode, others, partial(workspace.index.rank_groups, workspace.passages))
    return found.episode if found else None

"""Chooses the episodes that are worth telling unasked, and finds what later changed each."""

from collections.abc import Callable, Collection
from functools import cache
from math import sqrt
from typing import NamedTuple

from dotmem.cache.index.document import GroupMatch
from dotmem.cache.index.terms import terms
from dotmem.cache.library import Library
from dotmem.notes.note import OBSERVATION_TYPES, TOOLING, Note
from dotmem.notes.passage import Entry, Passage
from dotmem.project.reminder_files import with_earlier_paths
from dotmem.recall import lines
from dotmem.recall.account import ending_of
from dotmem.recall.episode import Episode, episode_of

CANDIDATES = 6  # episodes that are read
FILE_BONUS = 0.6  # for an episode that changed just the files that are open
RECENT_BONUS = 0.3  # for the latest episode; the one before it gets half of that, and so on
RIVAL_SHARE = 0.85  # of the best strength; a second episode that has as much is as likely to be the one
LATER_SHARE = 0.35  # what a later episode on the same matter needs of the best strength
SAME_MATTER = 0.6  # the strength with which an episode's own words must match a later one
SEQUEL = 0.2  # which is enough if the two changed just the same files
_OWN_WORDS = 1500  # characters of an episode by which those are found

Rank = Callable[[str], list[GroupMatch]]


class Found(NamedTuple):
    episode: Episode
    match: GroupMatch
    strength: float  # the match's, raised for shared files and for being recent
    is_later_word: bool = False  # It follows another that is told, on the same matter.

    @property
    def best(self) -> Passage:
        return max(self.episode.passages, key=lambda passage: self.match.scores.get(passage.key, 0))


def candidates(library: Library, matches: list[GroupMatch], opened: Collection[str], not_of: str) -> list[Found]:
    """Return the episodes that matched best, strongest first, but for those of the session `not_of`."""
    if not matches:
        return []
    catalog = library.passages
    firsts = catalog.by_keys([next(iter(match.scores)) for match in matches])
    recent = catalog.latest_episodes(CANDIDATES, not_of)
    known_as = with_earlier_paths(catalog.source.rules.project, list(opened))
    found: list[Found] = []
    for match in matches:
        passage = firsts.get(next(iter(match.scores)))
        if passage and passage.session != not_of and len(found) < CANDIDATES:
            episode = episode_of(library, passage)
            if not ending_of(episode.turns):  # An interrupted first try would match a second best, and tell nothing.
                continue
            bonus = FILE_BONUS * _overlap(episode.files, opened, known_as)
            if episode.id in recent:
                bonus += RECENT_BONUS / (1 + recent.index(episode.id))
            found.append(Found(episode, match, match.strength * (1 + bonus)))
    return sorted(found, key=lambda each: -each.strength)


def worth_telling(library: Library, found: list[Found], bar: float, rank: Rank, not_of: str) -> list[Found]:
    """Return the best episode if it reaches the bar, after its later word, or else with a close rival."""
    if not found or found[0].strength < bar:
        return []
    best, rank = found[0], cache(rank)
    others = [each for each in found[1:] if each.strength >= LATER_SHARE * best.strength]
    sequels = _sequels(library, best.episode, rank, not_of)
    if later := later_word(best.episode, [*others, *sequels], rank) or next(iter(sequels), None):
        return [later, best]
    if not others or others[0].strength < max(bar, RIVAL_SHARE * best.strength):
        return [best]
    return [later_word(others[0].episode, [best], rank) or best, others[0]]


def _sequels(library: Library, episode: Episode, rank: Rank, not_of: str) -> list[Found]:
    """Return the later episodes that changed the same files and have some of its words, the most alike first.

    They need not match the prompt, since what replaces a thing may have another name.
    """
    matches = rank(_own_words(episode)) if episode.files else []
    by_key = {max(match.scores): match for match in matches if match.strength >= SEQUEL}
    passages = library.passages.by_keys(by_key)
    later = [passages[key] for key in by_key if key in passages and passages[key].session != not_of]
    later = [each for each in later if (each.created, each.key) > episode.ended]
    sequels = []
    for passage in later[:CANDIDATES]:
        other, match = episode_of(library, passage), by_key[passage.key]
        if match.strength * _overlap(other.files, episode.files) ** 2 >= SEQUEL:
            sequels.append(Found(other, match, match.strength, is_later_word=True))
    return sequels


def later_word(episode: Episode, others: list[Found], rank: Rank) -> Found | None:
    """Return the last of some episodes that came back to an episode's matter, going by its words and its files."""
    later = [each for each in others if each.episode.ended > episode.ended]
    if not later:
        return None
    strengths = {key: match.strength for match in rank(_own_words(episode)) for key in match.scores}
    linked = []
    for each in later:
        strength = max(strengths.get(passage.key, 0) for passage in each.episode.passages)
        if strength * (1 + FILE_BONUS * _overlap(each.episode.files, episode.files)) >= SAME_MATTER:
            linked.append(each._replace(is_later_word=True))
    return max(linked, key=lambda each: each.episode.ended, default=None)


def notes_of(library: Library, episode: Episode) -> list[Note]:
    """Return the notes that rest on an episode, decisions first. A workaround is told only when its error comes."""
    notes = [note for note in library.notes.of_session(episode.session) if note.type in (*OBSERVATION_TYPES, "lesson")]
    notes = [note for note in notes if episode.led_to(note) and TOOLING not in note.concepts]
    return sorted(notes, key=lambda note: note.type != "decision")


def written_since(library: Library, notes: list[Note]) -> list[Entry]:
    """Return the notes and handbook lines that have taken the place of an episode's notes as first written."""
    first_written = {note.id: note.created for note in notes if not (note.by_person or note.updated)}

    def is_first_word(entry: Entry) -> bool:
        if isinstance(entry, Note):
            return entry.id in first_written
        written = [first_written[name][:10] for name in entry.cites if name in first_written]
        return entry.created[:10] in written and not entry.by_person  # The line was made with its note.

    return [entry for entry in lines.as_now(library, notes) if not is_first_word(entry)]


def about(library: Library, passage: Passage) -> Found:
    """Return a passage's episode as if that passage alone had matched."""
    query = dict.fromkeys(terms(passage.body), 1.0)
    return Found(episode_of(library, passage), GroupMatch({passage.key: 1.0}, 1.0, query), 1.0)


def _own_words(episode: Episode) -> str:
    said = [part.text for turn in episode.turns for part in (turn.request, turn.answer) if part]
    return "\n".join(text[: _OWN_WORDS // len(said) + 100] for text in said)


def _overlap(files: Collection[str], others: Collection[str], earlier: Collection[str] = ()) -> float:
    """Return how alike two sets of files are, from 0 to 1. The `others` also count under their `earlier` paths."""
    shared = min(len(set(files).intersection([*others, *earlier])), len(others))
    return shared / sqrt(len(files) * len(others)) if shared else 0

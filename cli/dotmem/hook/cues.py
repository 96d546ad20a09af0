"""Gathers the words that show what a turn is about: its prompt, and what the agent has said and opened since."""

import os
from pathlib import Path
from typing import NamedTuple

from dotmem.agents import registry as agents
from dotmem.agents.transcripts import Position
from dotmem.cache.index.terms import shorten
from dotmem.events import event as kinds
from dotmem.events import spool
from dotmem.events.event import Event
from dotmem.hook.chatter import without_chatter
from dotmem.hook.trail import Trail
from dotmem.project.registry import Project

PROMPT_LIMIT = 2_000  # characters that are read, half from each end
SAID_LIMIT = 1_500
ACTION_LIMIT = 600
_TRANSCRIPT_LIMIT = 2_000_000  # bytes


class Cue(NamedTuple):
    prompt: str
    said: str = ""  # by the agent, with the plan or the edit that it is about to go on with
    looked_at: str = ""  # the names of files, and what it searched for
    opened: tuple[str, ...] = ()

    @property
    def text(self) -> str:
        return without_chatter("\n".join([shorten(self.prompt, PROMPT_LIMIT), self.said, self.looked_at]))

    @property
    def latest(self) -> str:
        """The few words that notes are matched by, since a note is too short to cover more."""
        return without_chatter(self.said[-ACTION_LIMIT:] or shorten(self.prompt, PROMPT_LIMIT // 2) or self.looked_at)


def in_mid_turn(project: Project, event: Event, trail: Trail) -> Cue:
    events = [*(_from_transcript(event, trail.offset) or _from_spool(project, event)), event]
    prompt = "\n".join(each.text for each in events if each.is_by_person)
    said = [each.text for each in events if each.kind == kinds.ANSWER or each.speaker == kinds.AGENT]
    said = [shorten("\n".join(said), SAID_LIMIT)]
    if event.role == kinds.APPROVED_PLAN:  # It says more of the work than all that led to it.
        return Cue(event.text, opened=tuple(trail.opened))
    if event.action in (kinds.EDIT, kinds.OTHER):
        said.append(event.text[:ACTION_LIMIT])
    searched = dict.fromkeys(each.text[:100] for each in events if each.action == kinds.SEARCH)
    names = [path.rpartition("/")[2] for path in trail.opened]
    return Cue(prompt, "\n".join(said).strip(), " ".join([*names[-12:], *list(searched)[-6:]]), tuple(trail.opened))


def _from_transcript(event: Event, offset: int) -> list[Event]:
    if event.agent not in agents.WITH_TRANSCRIPTS or not os.path.isfile(event.transcript):
        return []
    reader = agents.transcript_of(event.agent)
    transcript = reader.identify(Path(event.transcript))
    if not transcript:
        return []
    start = Position(max(offset, os.path.getsize(event.transcript) - _TRANSCRIPT_LIMIT))
    turns = reader.read(transcript._replace(with_subagents=False), start).turns
    return [each for turn in turns for each in turn.events]


def _from_spool(project: Project, event: Event) -> list[Event]:
    """Return the turn's events as far as they have been redacted, for an agent that has no transcript."""
    paths = spool.Spool(project.state.spool).waiting(spool.safe_name(event.session))
    prompts = [at for at, path in enumerate(paths) if spool.kind_of(path) == kinds.PROMPT]
    return list(filter(None, map(spool.load, paths[max(prompts, default=0) :])))

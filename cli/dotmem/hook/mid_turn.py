"""Reads what the agent has said and opened since the last match, which shows what the turn is about."""

import os
from pathlib import Path

from dotmem.agents import registry as agents
from dotmem.agents.transcripts import Position
from dotmem.cache.index.terms import shorten
from dotmem.events import event as kinds
from dotmem.events import spool
from dotmem.events.event import Event
from dotmem.hook.matching import ACTION_LIMIT, Cue
from dotmem.hook.trail import Trail
from dotmem.project.registry import Project

SAID_LIMIT = 1_500  # characters
_TRANSCRIPT_LIMIT = 2_000_000  # bytes


def cue(project: Project, event: Event, trail: Trail) -> Cue:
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

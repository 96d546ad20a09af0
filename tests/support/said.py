"""Conversations for tests, written straight into the store."""

import time

from dotmem.notes import dates
from dotmem.notes.note import derived_id
from dotmem.notes.turn import AGENT, PERSON, Part
from dotmem.writing import conversations


def parts(session, *texts, days_ago=0, start=0):
    """Return one part for each text, by the person and the agent in turn."""
    began = time.time() - days_ago * 86400 - 1000
    speakers = (PERSON, AGENT)
    return [
        Part(derived_id(session, str(at)), speakers[at % 2], dates.iso(began + at), text, branch="main")
        for at, text in enumerate(texts, start)
    ]


def say(shop, session, *texts, **options):
    """Add a session's turns, and return their parts."""
    added = parts(session, *texts, **options)
    with shop.workspace() as workspace:
        conversations.append(workspace, [conversations.Said(session, "claude-code", added)])
    return added

"""Batches for the tests of observers, made of events in the way that capture makes them."""

import time

from dotmem.capture import labels
from dotmem.capture.parts import parts
from dotmem.events import event as kinds
from dotmem.events.event import Event
from dotmem.notes.turn import turns
from dotmem.observe.batch import Batch
from dotmem.project.registry import Project


def prompt(text, **fields):
    return Event(kinds.PROMPT, text=text, **fields)


def answer(text):
    return Event(kinds.ANSWER, text=text)


def run(command, output="", failed=False):
    return Event(kinds.TOOL, action=kinds.RUN, text=command, output=output, failed=failed)


def edit(path):
    return Event(kinds.TOOL, action=kinds.EDIT, paths=[path])


def read(path):
    return Event(kinds.TOOL, action=kinds.READ, paths=[path])


def batch(*events, ending=None):
    """Return the events as a batch of one session, which ends now unless a time is given."""
    groups = []
    for at, event in enumerate(events, 1 - len(events)):
        if event.kind == kinds.PROMPT or not groups:
            groups.append([])
        groups[-1].append(event.replace(cwd="/shop", time=(ending or time.time()) + at))
    project = Project("/shop", "key")
    made = [parts(project, labels.labelled(group, str(at)), is_routed=True) for at, group in enumerate(groups)]
    return Batch(turns(part for turn in made for part in turn), session="s")

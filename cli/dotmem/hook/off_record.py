"""Follows a session off the record and back, and tells the user of each change, whatever `notices` says."""

from dotmem.events import event as kinds
from dotmem.events.event import Event
from dotmem.events.switch_log import ERASED, OFF, ON, SwitchLog

_IS_OFF = "This session is off the record: nothing more of it is kept until you put `dotmem:on` in a prompt."
_IS_ON = "This session is on the record again."
_WAS_ERASED = "As you asked, earlier turns were erased from memory, along with their notes."


def marked(event: Event) -> Event:
    """Switch the session if the event asks for that, and return the event with whether it is off the record."""
    log = SwitchLog(event.session)
    if event.kind == kinds.PROMPT or event.role == kinds.REPLY:
        from dotmem.events import off_record

        word = off_record.switch_in(event)
        if word == OFF or (word == ON and log.is_off()):
            log.switch(word, event.time)
    return event.replace(off_record=True) if log.is_off() else event


def take_notice(event: Event, *, is_shown: bool) -> str:
    """Return what the user has yet to be told.

    So that nobody loses a day's work by forgetting, each start repeats that the session is off the record. So does
    each prompt, if the notice `is_shown` and does not have to be passed on by the agent.
    """
    if event.subagent or event.kind not in (kinds.START, kinds.PROMPT, kinds.TOOL):
        return ""
    log = SwitchLog(event.session)
    untold = log.take_untold()
    repeats = event.kind == kinds.START or (event.kind == kinds.PROMPT and is_shown)
    sentences = [_WAS_ERASED] if ERASED in untold else []
    if log.is_off() and (repeats or OFF in untold):
        sentences.append(_IS_OFF)
    elif ON in untold and not log.is_off():
        sentences.append(_IS_ON)
    return " ".join(sentences)

"""The words by which a speaker takes something back. They are English, but for a few Japanese ones."""

import re

from dotmem.notes.passage import Passage

OPENING = 400  # characters at the start of a message, which is where a speaker corrects something

_START = r"(?:^|(?<=[.!?:—] ))\W*"  # of a sentence
# These point at what was just said, and need not name it.
_RETRACTS = rf"""(?imx)
    {_START} (?: correction\b\W*[:,.—] | never\ ?mind | (?:scratch|strike|forget|ignore|disregard)\ (?:that|what\ I) )
  | \b (?: I\ was\ (?:wrong|mistaken) | I\ mis(?:read|spoke|diagnosed|understood) | my\ (?:mistake|bad)
         | I\ (?:take\ (?:that|it)\ back|stand\ corrected|retract) | changed\ my\ mind | on\ second\ thought
         | (?:that|this|earlier\ \w+|previous\ \w+)\ was\ (?:wrong|incorrect|a\ red\ herring) ) \b
  | 訂正 | 撤回 | 誤りでした | 間違いでした"""
# These tell of a change, and only the rest of the sentence says of what.
_AMENDS = rf"""(?imx)
    \b (?: turn(?:s|ed)\ out | (?:real|actual|true)\ (?:root\ )?(?:cause|reason|culprit|problem|issue)
         | (?:not|n't)\ the\ (?:cause|culprit|problem|issue) | ruled\ out ) \b
  | {_START} you(?:'re|\ are|\ were)\ (?:absolutely\ )?right \b"""
# An agent says these all the time as it works, so they count only from the person.
_PERSON_AMENDS = rf"""(?imx)
    {_START} (?: actually | no[,.] | update: | remove | drop | undo | revert | roll\ back | go\ back )(?!\w)
  | \b (?: instead | no\ longer | any\ ?more | from\ now\ on | reverted
         | change\ of\ plans? | switch(?:ed|ing) ) \b
  | やっぱり"""


def retracts(text: str) -> bool:
    """Return True if a message opens by taking back what was just said."""
    return re.search(_RETRACTS, text[:OPENING]) is not None


def amends(text: str, *, by_person: bool) -> bool:
    """Return True if a message opens by changing something that was said before, whatever that is."""
    patterns = [_RETRACTS, _AMENDS, _PERSON_AMENDS] if by_person else [_RETRACTS, _AMENDS]
    return any(re.search(pattern, text[:OPENING]) for pattern in patterns)


def without_cues(text: str) -> str:
    """Return the text less its cues, which leaves what it is about."""
    for pattern in (_RETRACTS, _AMENDS, _PERSON_AMENDS):
        text = re.sub(pattern, " ", text)
    return text


def is_correction(passage: Passage) -> bool:
    """Return True for a message of the person or the agent that `amends`. Plans and reports do not count."""
    if passage.is_typed:
        return amends(passage.body, by_person=True)
    return passage.is_reply and amends(passage.body, by_person=False)

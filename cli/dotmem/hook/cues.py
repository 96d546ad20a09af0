"""The words that show what a turn is about: its prompt, and what the agent has said and opened since."""

from typing import NamedTuple

from dotmem.cache.index.terms import shorten
from dotmem.hook.chatter import without_chatter

PROMPT_LIMIT = 2_000  # characters that are read, half from each end
ACTION_LIMIT = 600


class Cue(NamedTuple):
    prompt: str
    said: str = ""  # by the agent, with the plan or the edit that it is about to go on with
    looked_at: str = ""  # the names of files, and what it searched for
    opened: tuple[str, ...] = ()

    @property
    def text(self) -> str:
        return without_chatter("\n".join([shorten(self.prompt, PROMPT_LIMIT), self.said, self.looked_at]))

    @property
    def words(self) -> str:
        """The text without the names of files, which every commit to one of them would match."""
        return self._replace(looked_at="").text

    @property
    def latest(self) -> str:
        """The few words that notes are matched by, since a note is too short to cover more."""
        return without_chatter(self.said[-ACTION_LIMIT:] or shorten(self.prompt, PROMPT_LIMIT // 2) or self.looked_at)

"""Secrets repeated where nothing marks them, as when an agent quotes a password that it has read."""

import os
import re
import zlib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from hashlib import blake2b
from typing import Any

from dotmem.privacy import passwords
from dotmem.privacy.redactor import PRIVATE, Finding, Redactor
from dotmem.privacy.values import REDACTED, is_placeholder, is_setting, is_word

_SHORTEST = 4
_LONGEST = 300  # keeps the time linear; a longer value is known by its parts
# What follows `=` or `:`, quoted or bare.
_VALUE = r"""[=:](?=[ \t]*+(?:"([^"\n]{1,300}+)"|'([^'\n]{1,300}+)'|([^\s"',(){}\[\]]{1,300}+)))"""
_KEPT = 1000  # values, from one batch to the next
# A capitalised word, such as `Bluebird`, but for those that often start a sentence.
_NAME = r"\b(?!(?:Th(?:is|at|e[smiry]\w*|ose)|Wh(?:at|en|y)|Please|Note|Keep|Remember|Also|Here|Your)\b)[A-Z]\w{3,40}"


class SeenSecrets:
    """Collects what has been taken out, then takes it out of other text too.

    It holds only digests, so what it knows can be kept for the session's next batch: `known` is an earlier `state`.
    """

    def __init__(self, redactor: Redactor, known: Sequence[Any] = ()) -> None:
        self._redactor = redactor
        self._salt, *entries = known or [os.urandom(8).hex()]
        self._values: dict[str, tuple[int, int]] = {}
        self._lengths: dict[int, set[int]] = defaultdict(set)  # by a few bits of a value's first characters
        for entry in entries:
            self._remember(*entry)

    def state(self) -> list[Any]:
        entries = [[digest, *place] for digest, place in self._values.items()]
        return [self._salt, *entries[-_KEPT:]] if entries else []

    def _remember(self, digest: str, bucket: int, length: int) -> None:
        self._values[digest] = bucket, length
        self._lengths[bucket].add(length)

    def _digest(self, value: str) -> str:
        return blake2b(f"{self._salt}{value}".encode(errors="replace"), digest_size=8).hexdigest()

    def add_findings(self, findings: Iterable[Finding]) -> None:
        for kind, _, value in findings:
            if kind == PRIVATE:
                self._add_private(re.sub(r"(?i)(?:<|&lt;)[\s/]{0,9}private[^<>&]{0,300}(?:>|&gt;)", "\n", value))
            elif "\n" in value or len(value) > _LONGEST or kind == "cookie":
                self._add_unusual_words(value.replace("\\n", "\n"))
            # With `POSTGRES_PASSWORD=postgres`, blanking the word everywhere would spoil the notes and give it away.
            elif not (value.isalpha() and value.islower() and len(value) <= len("postgres")):
                self._add(value)

    def add_file(self, content: str) -> None:
        """Its secrets, and any value that is not a plain word or an everyday setting."""
        self.add_findings(self._redactor.find(content))
        values = ["".join(groups) for groups in re.findall(_VALUE, content)]
        values += re.findall(r"(?m)^(?: *\d+[\t→]|[+-])?([^\s=:()]++=*)$", content)
        for value in values:
            if not (is_word(value) or is_placeholder(value) or is_setting(value)):
                self._add(value)

    def add_passwords(self, text: str) -> None:
        """Learn from what a command that handles secrets was given or printed, where a secret needs no label."""
        self.add_findings(self._redactor.find(text))
        for start, end in passwords.unlabelled(text):
            self._add(text[start:end])

    def remove(self, text: str) -> str:
        if not self._values:
            return text
        kept, done = [], 0
        for match in re.finditer(r"(?<![A-Za-z0-9])\S|(?<=\\n)\w|(?<=-p)\w|[^\sA-Za-z0-9]", text):
            start = match.start()
            if start >= done and (end := self._end_of_value(text, start)):
                kept += [text[done:start], REDACTED]
                done = end
        return "".join(kept) + text[done:]

    def _end_of_value(self, text: str, start: int) -> int:
        for length in sorted(self._lengths.get(_bucket(text[start : start + _SHORTEST]), ()), reverse=True):
            end = start + length
            spellings = {text[start:end], text[start:end].lower()}
            known = any(self._digest(spelling) in self._values for spelling in spellings)
            if known and (length >= 8 or not text[end : end + 1].isalnum()):
                return end
        return 0

    def _add_private(self, content: str) -> None:
        self.add_findings(finding for finding in self._redactor.find(content) if finding.kind != PRIVATE)
        self._add_unusual_words(content)
        for name in re.findall(_NAME, content):
            self._add(name, any_case=False)  # or a private mention of Stripe would blank `import stripe`
        for line in content.split("\n"):
            for part in {line, *re.split(r"[.!?;] ", line)}:
                self._add(part.strip(" \t.!?"))

    def _add_unusual_words(self, content: str) -> None:
        for word in re.findall(r"""[^\s"'`=;,()]{6,300}""", content):
            if not is_word(word := word.strip(".:!?")):
                self._add(word)

    def _add(self, value: str, *, any_case: bool = True) -> None:
        if self._redactor.env.is_in(value):  # A digest lets a weak password be guessed, and these need none.
            return
        if _SHORTEST <= len(value) <= _LONGEST and value not in REDACTED and re.search(r"\w", value):
            self._remember(self._digest(value.lower() if any_case else value), _bucket(value[:_SHORTEST]), len(value))


def _bucket(start: str) -> int:
    return zlib.crc32(start.lower().encode(errors="replace")) & 0xFFFF

"""Removes secrets that are repeated where nothing marks them, as when an agent quotes a password that it has read."""

import os
import re
import zlib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache
from hashlib import blake2b
from itertools import filterfalse, pairwise
from typing import Any

from dotmem.privacy import names, rules
from dotmem.privacy.redactor import PRIVATE, Finding, Redactor
from dotmem.privacy.values import REDACTED, blank_out, is_placeholder, is_setting, is_word

_SHORTEST = 4
_LONGEST = 300  # keeps the time linear; a longer value is known by its parts
# What follows `=` or `:`, quoted or bare.
_VALUE = r"""[=:](?=[ \t]*+(?:"([^"\n]{1,300}+)"|'([^'\n]{1,300}+)'|([^\s"',(){}\[\]]{1,300}+)))"""
# Where a value may start: at a word or a symbol, or after `\n` or `-p`. The group is the value's first characters.
_START = rf"(?s)(?:(?<![A-Za-z0-9])|(?<=\\n)|(?<=-p)|(?=[^A-Za-z0-9]))(?=(\S.{{{_SHORTEST - 1}}}))"
_LONE_WORD = r"(?m)^(?: *\d+[\t→]|[+-])?([^\s=:()]++=*)$"  # a line's only word, after a line number or a diff's sign
_PRIVATE_TAG = r"(?i)(?:<|&lt;)[\s/]{0,9}private[^<>&]{0,300}(?:>|&gt;)"
_KEPT = 1000  # values, of those that were stored


class SeenSecrets:
    """Collects what has been taken out, then takes it out of other text too.

    It holds only salted digests, so what it knows can be stored. Each of `known` is an earlier `take_learned`.
    """

    def __init__(self, redactor: Redactor, *known: Sequence[Any], salt: str = "") -> None:
        self._redactor = redactor
        self._salt = salt or os.urandom(8).hex()
        self._salts = {self._salt, *(state[0] for state in known)}
        self._values: dict[str, tuple[int, int]] = {}
        self._lengths: dict[int, set[int]] = defaultdict(set)  # by a few bits of a value's first characters
        for entry in [entry for state in known for entry in state[1:]][-_KEPT:]:
            self._remember(*entry)
        self._stored = len(self._values)

    def take_learned(self) -> list[Any]:
        """Return what has been learned since this was last asked, as data that JSON can hold."""
        entries = [[digest, *place] for digest, place in self._values.items()][self._stored :]
        self._stored = len(self._values)
        return [self._salt, *entries] if entries else []

    def _remember(self, digest: str, bucket: int, length: int) -> None:
        self._values[digest] = bucket, length
        self._lengths[bucket].add(length)

    def add_findings(self, findings: Iterable[Finding]) -> None:
        """Learn the secrets that the redactor has found."""
        for kind, _, value in findings:
            if kind == PRIVATE:
                self._add_private(re.sub(_PRIVATE_TAG, "\n", value))
            elif "\n" in value or len(value) > _LONGEST or kind == "cookie":
                self._add_unusual_words(value.replace("\\n", "\n"))
            # With `POSTGRES_PASSWORD=postgres`, blanking the word everywhere would spoil the notes and give it away.
            elif not (value.isalpha() and value.islower() and len(value) <= len("postgres")):
                self._add(value)

    def add_file(self, content: str) -> None:
        """Learn the secrets in a secret file, and any value that is not a plain word or an everyday setting."""
        self.add_findings(self._redactor.find(content))
        values = ["".join(groups) for groups in re.findall(_VALUE, content)]
        values += re.findall(_LONE_WORD, content)
        for value in values:
            if not (is_word(value) or is_placeholder(value) or is_setting(value)):
                self._add(value)

    def add_passwords(self, text: str) -> None:
        """Learn from what a command that handles secrets was given or printed, where a secret needs no label."""
        self.add_findings(self._redactor.find(text))
        for start, end, _ in rules.GUESSED_IN_CODE.find(text):
            self._add(text[start:end])

    def remove(self, text: str) -> str:
        """Return the text without the values that are known."""
        if not self._values:
            return text
        # A text has few distinct starts, and nearly all of them can be ruled out without a digest.
        starts = {start for start in set(re.findall(_START, text)) if _bucket(start) in self._lengths}
        if not starts:
            return text
        spans = []
        done = 0
        for match in re.finditer(_START, text):
            if match[1] in starts and match.start() >= done:
                end = self._end_of_value(text, match.start())
                if end:
                    spans.append((match.start(), end))
                    done = end
        return blank_out(text, spans)

    def _end_of_value(self, text: str, start: int) -> int:
        """Return where the longest known value that begins at `start` ends, or 0 if there is none."""
        for length in sorted(self._lengths.get(_bucket(text[start : start + _SHORTEST]), ()), reverse=True):
            end = start + length
            spellings = {text[start:end], text[start:end].lower()}
            known = any(_digest(salt, spelling) in self._values for salt in self._salts for spelling in spellings)
            if known and (length >= 8 or not text[end : end + 1].isalnum()):
                return end
        return 0

    def _add_private(self, content: str) -> None:
        self.add_findings(finding for finding in self._redactor.find(content) if finding.kind != PRIVATE)
        self._add_unusual_words(content)
        for name in re.findall(names.CAPITALISED_WORDS, content):
            words = name.split()
            for word in filterfalse(names.is_ordinary, words):
                self._add(word, any_case=False)  # or a private mention of Stripe would blank `import stripe`
            for first, second in pairwise(words):
                if len(first) > 3:  # "Invoice Service" is a name, and "The Invoice" is none.
                    self._add(f"{first} {second}", any_case=False)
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
            digest = _digest(self._salt, value.lower() if any_case else value)
            self._remember(digest, _bucket(value[:_SHORTEST]), len(value))


def _digest(salt: str, value: str) -> str:
    return blake2b(f"{salt}{value}".encode(errors="replace"), digest_size=8).hexdigest()


@lru_cache(maxsize=1 << 16)
def _bucket(start: str) -> int:
    """Return a few bits of a value's first characters: enough to skip most words, and too few to guess it by."""
    return zlib.crc32(start.lower().encode(errors="replace")) & 0xFFFF

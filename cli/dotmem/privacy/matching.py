"""The forms that a rule can take, and how a table of rules is applied to a text.

Time stays linear because each pattern either bounds what it scans before it can fail, or cannot start again inside it.
"""

import re
from bisect import bisect
from collections.abc import Callable, Iterator
from functools import cached_property, lru_cache

from dotmem.privacy import labels, passwords
from dotmem.privacy.values import Span, is_placeholder

Candidate = tuple[int, int, str]  # start, end, and the context that the rule's `given` and `unless` are sought in

NUMBER = "<number>"  # the cue for four digits in a row
_REMEMBERED = 50_000  # clean texts
_BEFORE, _AFTER, _WINDOW = 80, 150, 400  # characters around a label that count as near it, and that a pattern sees
# A token ends at a space, a quote, a letter of a script that puts no spaces between words, or markup.
_SEPARATORS = r"""\s"'`“”‘’«»„·|\u0e00-\u0e7f\u2013-\u2192\u3000-\u9fff\uac00-\ud7af\uff00-\uffef"""
_TOKEN = rf"""(?x)
    [{_SEPARATORS}]*+
    (?: </?[A-Za-z][\w-]{{0,40}}+> | (?<=\w)> | \](?=\()                       # <b>, and the middle of [title](path)
      | (?P<token>(?: [^<\]{_SEPARATORS}]++ | <(?!/[A-Za-z]) | \](?!\() )++)
    )?"""
# What may be joined to the front of a value, as in (VALUE), admin:VALUE and admin/VALUE.
_PREFIX = r"(?:\*\*|[:=(]|(?!arn:)[\w.@-]{1,40}+[:=](?![:/=]|$)|[a-z]{2,20}/(?=[A-Z\d][^/]*$))*+"
# The rest of a line, and the lines of one word each that it announces.
_ANNOUNCED = r"[^\n]{0,150}(?:[:：]|\bis)[ \t]*+(?=\n)(?:\s{1,20}+(?:[-*] |\w{1,20}: )?\S{1,300}+[ \t]*+(?=\n|$)){1,4}"
# The rest of a table's header, its rule, and its rows.
_TABLE_ROWS = r"[* ]{0,20}\|[^\n]{0,300}+\n[ |:-]{5,500}+\n((?:[ ]{0,8}\|[^\n]{1,500}+\n?){1,30}+)"


def is_given(value: str) -> bool:
    return not is_placeholder(value)


class Text:
    """A text, and what several rules need to know of it."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.folded = text.encode("ascii", "replace").lower().decode()  # Unlike `lower()`, this moves no character.
        self._tokens: dict[tuple[int, int], list[tuple[int, int]]] = {}
        self._tokens_after: dict[int, list[tuple[int, int]]] = {}

    @cached_property
    def words(self) -> list[labels.Label]:
        return list(labels.words(self.text))

    @cached_property
    def assignments(self) -> list[labels.Label]:
        return list(labels.assignments(self.text, self.folded))

    def line_start(self, position: int) -> int:
        earliest = max(position - _BEFORE, 0)
        return max(earliest, self.text.rfind("\n", earliest, position) + 1)

    def tokens(self, start: int, end: int) -> list[tuple[int, int]]:
        """Return the tokens that start in a range and have a digit or a symbol, without the punctuation around them."""
        if (start, end) not in self._tokens:
            self._tokens[start, end] = list(self._find_tokens(start, end))
        return self._tokens[start, end]

    def tokens_after(self, start: int) -> list[tuple[int, int]]:
        """Return the tokens in the rest of a line, and in the lines that it announces."""
        if start not in self._tokens_after:
            announced = re.compile(_ANNOUNCED).match(self.text, start)
            line = self.text[start : start + _AFTER].partition("\n")[0]
            self._tokens_after[start] = self.tokens(start, announced.end() if announced else start + len(line))
        return self._tokens_after[start]

    def _find_tokens(self, start: int, end: int) -> Iterator[tuple[int, int]]:
        for match in re.compile(_TOKEN).finditer(self.text, start, end + 300):
            token, first = match["token"], match.start("token")
            if max(first, match.start()) >= end:
                return
            if not token or len(token) < 6 or token.isalpha() or not re.search(r"[\d!@#$%^&*+~]", token):
                continue
            token = token.rstrip(".,;:?\\")
            prefix = re.findall(_PREFIX, token)[0]
            if not passwords.is_strong(prefix.strip("*:=(/")):  # A password may hold a colon itself.
                token, first = token.removeprefix(prefix), first + len(prefix)
            token = token.removesuffix("**")
            yield first, first + len(token if re.search(r"[(\[{]", token) else token.rstrip(")]}.,"))


@lru_cache(maxsize=1)
def _prepared(text: str) -> Text:
    """Return the same object while the text stays the same, since several tables are applied to it in a row."""
    return Text(text)


class Rule:
    """A value that a pattern finds anywhere in a text that holds one of the `cues`. With no cues, any text is tried.

    The value is the pattern's last group, and is a secret if it passes `test`. A group named `bare` is taken without
    the punctuation that follows it. `given` must be found in the value's context, and `unless` must not. Here, that
    context is the line before the match.
    """

    def __init__(
        self,
        kind: str,
        cues: str,
        pattern: str = "",
        test: Callable[[str], object] = is_given,
        *,
        given: str = "",
        unless: str = "",
    ) -> None:
        self.kind, self.cues, self.pattern = kind, cues, pattern
        self.test, self.given, self.unless = test, given, unless

    def find(self, text: Text, places: list[labels.Label]) -> Iterator[Span]:
        for start, end, context in self.candidates(text, places):
            if self.given and not re.search(self.given, context):
                continue
            if self.test(text.text[start:end]) and not (self.unless and re.search(self.unless, context)):
                yield start, end, self.kind

    def candidates(self, text: Text, places: list[labels.Label]) -> Iterator[Candidate]:
        for match in re.finditer(self.pattern, text.text):
            yield *_value(match), text.text[text.line_start(match.start()) : match.start()]


class Token(Rule):
    """Each token that a match of the pattern touches. It has no context."""

    def candidates(self, text: Text, places: list[labels.Label]) -> Iterator[Candidate]:
        done = 0
        for match in re.finditer(self.pattern, text.text):
            if match.start() >= done:
                earliest = max(text.line_start(match.start()), done)
                word_start = max(text.text.rfind(" ", earliest, match.start()), earliest)
                for start, done in text.tokens(word_start, match.end()):
                    yield start, done, ""


class Around(Rule):
    """A value that the pattern finds within a few lines of a label. It has no context."""

    def candidates(self, text: Text, places: list[labels.Label]) -> Iterator[Candidate]:
        starts = [start for _, start, _ in places]
        for match in re.finditer(self.pattern, text.text):
            if bisect(starts, match.start() - _WINDOW // 2) < bisect(starts, match.end() + _WINDOW // 2):
                yield *_value(match), ""


class After(Rule):
    """A value that the pattern matches right after a label. Its context is the line, up to the label's end."""

    def candidates(self, text: Text, places: list[labels.Label]) -> Iterator[Candidate]:
        pattern = re.compile(self.pattern)
        for _, start, end in places:
            if match := pattern.match(text.text, end, end + _WINDOW):
                yield *_value(match), text.text[text.line_start(start) : end]

    def find(self, text: Text, places: list[labels.Label]) -> Iterator[Span]:
        """Yield the values, and follow one that is longer than the window to its end."""
        done = 0
        for start, end, kind in super().find(text, places):
            if start >= done:
                rest = re.compile(r"""[^\s"'`]*""").match(text.text, end) if end - start > _WINDOW - 20 else None
                done = rest.end() if rest else end
                yield start, done, kind


class Near(Rule):
    """Each token that follows a label on its line, or is announced by it. Its context is what lies between them."""

    def candidates(self, text: Text, places: list[labels.Label]) -> Iterator[Candidate]:
        for _, _, start in places:
            for first, last in text.tokens_after(start):
                yield first, last, text.text[start:first]


class Before(Rule):
    """Each token that precedes a label on its line. Its context runs from there to the label's end."""

    def candidates(self, text: Text, places: list[labels.Label]) -> Iterator[Candidate]:
        for _, start, end in places:
            earliest = text.line_start(start)
            for first, last in text.tokens(earliest, start):
                if first > earliest or not text.text[first - 1 : first].strip():  # It may have been cut otherwise.
                    yield first, last, text.text[last:end]


class Column(Rule):
    """Each token in the column of a table whose heading ends in a label. It has no context."""

    def candidates(self, text: Text, places: list[labels.Label]) -> Iterator[Candidate]:
        for _, start, end in places:
            if rows := re.compile(_TABLE_ROWS).match(text.text, end):
                column = text.text[max(start - 300, 0) : start].rpartition("\n")[2].count("|")
                for cell in re.compile(rf"(?m)^(?:[^|\n]*\|){{{column}}}([^|\n]*)").finditer(text.text, *rows.span(1)):
                    yield from ((first, last, "") for first, last in text.tokens(*cell.span(1)))


class Table:
    """Rules, of which only those whose cues a text holds are tried. Looking for a cue costs far less than a pattern.

    If the rules find only words of some length, `shortest` says so, and a text needs one for its cues to count.
    """

    def __init__(self, *rules: Rule, shortest: int = 0) -> None:
        self._shortest = shortest
        self._rules = rules
        self._by_cue: dict[str, list[int]] = {}
        for number, rule in enumerate(rules):
            for cue in rule.cues.split() or [""]:
                self._by_cue.setdefault(cue, []).append(number)
        self._literal_cues = [cue for cue in self._by_cue if not cue.startswith("<")]
        self._reads_words = labels.PASSWORD.strip() in self._by_cue
        self._reads_assignments = labels.SET_PASSWORD.strip() in self._by_cue
        self._clean: set[int] = set()  # the hashes of texts in which nothing was found

    def find(self, content: str) -> list[Span]:
        """Return what the rules find. Texts recur, so a clean one is searched only once."""
        if hash(content) in self._clean:
            return []
        spans = self._find(content)
        if not spans and len(self._clean) < _REMEMBERED:
            self._clean.add(hash(content))
        return spans

    def _find(self, content: str) -> list[Span]:
        text = _prepared(content)
        found = (text.words if self._reads_words else []) + (text.assignments if self._reads_assignments else [])
        found.sort(key=lambda label: label[1])
        searched = text.folded
        if self._shortest:
            searched = " ".join([word for word in searched.split() if len(word) >= self._shortest])
        if not searched:
            return []
        cues = {*filter(searched.__contains__, self._literal_cues), *(kind.strip() for kind, _, _ in found)}
        if NUMBER in self._by_cue and re.search(r"[0-9][0-9]{3}", searched):
            cues.add(NUMBER)
        spans: list[Span] = []
        for number in sorted({number for cue in cues for number in self._by_cue.get(cue, ())}):
            rule = self._rules[number]
            spans += rule.find(text, [label for label in found if label[0] in rule.cues])
        return spans


def _value(match: re.Match[str]) -> tuple[int, int]:
    start, end = match.span(match.lastindex or 0)
    if match.lastgroup == "bare":
        value = match["bare"]
        has_own_brackets = "(" in value or value.startswith("[")
        end = start + len(value.rstrip(".,;:\\" if has_own_brackets else ".,;:)]}\\"))
    return start, end

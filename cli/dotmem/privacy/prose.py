"""Finds passwords and tokens in prose: a password-like token near a word for a credential.

The more a token looks like a password, the further from the word it may stand. `hunter2` must be given as the value
("the password is hunter2"), while `Tr0ub4dor!x` may be anywhere near.
"""

import re
from collections.abc import Iterator

from dotmem.privacy import credential_words, passwords
from dotmem.privacy.credential_words import KEY, PASSWORD, TOKEN, WEAK
from dotmem.privacy.values import Span, is_note_id, is_placeholder, is_public_id, is_random, is_uuid

_REACH_AFTER = 150  # characters
_REACH_BEFORE = 80
_COMMIT_HASH_LENGTH = 40

# What gives the next token as a value: "is", "to" and their like.
_LINKS = frozenset(
    """is was are be to as now still remains use using try ist lautet war auf est c'est es era é è e jest je är er
    adalah là это będzie""".split()  # noqa: SIM905
)
_SIGNS = (*":=：—–→|是为為はが는은", " -", " /", "->", "=>")
_OPENING_QUOTES = " \t\n\"'`*“‘«„「"

# A token ends at a space, a quote, a letter of a script that puts no spaces between words, or markup.
_SEPARATORS = r"""\s"'`“”‘’«»„·|\u0e00-\u0e7f\u2013-\u2192\u3000-\u9fff\uac00-\ud7af\uff00-\uffef"""
_TOKEN = rf"""(?x)
    [{_SEPARATORS}]*+
    (?: </?[A-Za-z][\w-]{{0,40}}+> | (?<=\w)> | \](?=\()                       # <b>, and the middle of [title](path)
      | (?P<token>(?: [^<\]{_SEPARATORS}]++ | <(?!/[A-Za-z]) | \](?!\() )++)
    )?"""
_LABEL = r"""(?x)(?:
    \*\* | [:=(]                             # **VALUE**, (VALUE)
  | [\w.@-]{1,40}+[:=](?![:/=]|$)            # admin:VALUE
  | [a-z]{2,20}/(?=[A-Z\d][^/]*$)            # admin/VALUE
)*+"""
_REST_OF_NAME = r"(?:[-_./]?[A-Za-z0-9]){1,100}+"  # password-reset-k7m2x9ab is a name, and holds no value
_LINES_OF_VALUES = r"(?:\s{1,20}+(?:[-*] |\w{1,20}: )?\S{1,300}+[ \t]*+(?=\n|$)){1,4}"  # each with one word

# The password is "open sesame".
_QUOTED_VALUE = r""" (?:is|was|ist|lautet|est|es|é|è) (?:now )?["'“‘«„]([^"'”’»“\n]{1,200}+)["'”’»“]"""
# The PIN is 4821.
_PIN = r"(?:(?i:pin|passcode|otp)(?: code)?(?: is|:| =)?|PIN [^\n.]{1,40} is) (\d{4,8})(?![\w-]|\.\d)"
# The password is correct-horse-battery.
_RUN_OF_WORDS = r"[a-z]{3,}(?:-[a-z]{3,}){2,}|(?:[A-Z][a-z]{2,}){3,}"
# Use hunter2 as the password.
_GIVEN_BEFORE = r"""["'`]? (?:is|as|als|ist|comme|como) (?:the |my |our |das )?(?:\w+ )?\w+$"""
# The token leaked in commit HASH.
_NAMES_AN_ID = r"(?i)commit|sha|hash|digest|\bid\b|uuid|session|request|trace"
# Rotate the token (HASH), as done in HASH.
_CITES = r"(?:[(\[@]|\b(?:in|on|at|by|from|since|see|of|under) )`?$"
# The user's name comes first: admin / VALUE, admin:VALUE, as admin with VALUE.
_AFTER_USER_NAME = r"""(?: / |^:| \w{1,40}:|\bas \S{1,60} with )["'`*]{0,2}$"""
# The rest of a table's header, its rule, and its rows.
_TABLE_ROWS = r"[^\n]{0,300}+\n[ |:-]{5,500}+\n((?:[ ]{0,8}\|[^\n]{1,500}+\n?){1,30}+)"


def find(text: str) -> Iterator[Span]:
    """Yield the secrets that stand near a word for a credential."""
    found: set[tuple[int, int]] = set()
    for start, end, kind in credential_words.find(text):
        if text.startswith("}", end):  # ${PASSWORD}
            continue
        spans = [
            *_values_after(text, start, end, kind),
            *_values_before(text, start, end, kind),
            *_values_below(text, start, end, kind),
        ]
        for span in spans:
            if span not in found:
                found.add(span)
                yield *span, "token" if kind in (TOKEN, KEY) else "password"


def tokens(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    """Yield the tokens that start in a range, without the punctuation around them or a label such as `admin:`.

    Short tokens and plain words are passed over, as they are most of any text and never look like a password.
    """
    for match in re.compile(_TOKEN).finditer(text, start, end + 300):
        token, first = match["token"], match.start("token")
        if max(first, match.start()) >= end:
            return
        if not token or len(token) < 6 or (token.isalpha() and token[1:].islower()):
            continue
        token = token.rstrip(".,;:?\\")
        skipped = _label_length(token)
        token = token[skipped:].removesuffix("**")
        if not re.search(r"[(\[{]", token):
            token = token.rstrip(")]}.,")
        if token:
            yield first + skipped, first + skipped + len(token)


def _label_length(token: str) -> int:
    label = re.match(_LABEL, token)
    if not label or passwords.is_strong(label[0].strip("*:=(/")):  # A password may hold a colon itself.
        return 0
    return label.end()


def _values_after(text: str, word_start: int, word_end: int, kind: str) -> Iterator[tuple[int, int]]:
    quoted = re.compile(_QUOTED_VALUE).match(text, word_end)
    if kind == PASSWORD and quoted and not is_placeholder(quoted[1]):
        yield quoted.span(1)
    pin = re.compile(_PIN).match(text, word_start)
    if pin:
        yield pin.span(1)
    start = word_end
    rest_of_name = re.compile(_REST_OF_NAME).match(text, word_end)
    if rest_of_name and text[word_end - 1].isascii():
        start, kind = rest_of_name.end(), WEAK
    elif kind == KEY and text.startswith(":", word_end) and not _follows_a_word(text, word_start):
        kind = WEAK  # `key:` and `cache_key:` are fields, unlike "here is the key:".
    for first, last in tokens(text, start, _reach(text, start)):
        if _is_secret_after(text[first:last], kind, between=text[start:first], after=text[last : last + 20]):
            yield first, last


def _follows_a_word(text: str, start: int) -> bool:
    return re.fullmatch(r"\w ", text[max(start - 2, 0) : start]) is not None


def _reach(text: str, start: int) -> int:
    """Return where the text that belongs to a word ends: with its line, or with the short lines that it announces."""
    end = start + _REACH_AFTER
    line_end = text.find("\n", start, end)
    if line_end < 0:
        return end
    if not text[start:line_end].rstrip().endswith((":", "：", " is")):
        return line_end
    values = re.compile(_LINES_OF_VALUES).match(text, line_end)
    return values.end() if values else line_end


def _is_secret_after(token: str, kind: str, between: str, after: str) -> bool:
    """Judge a token that follows a word for a credential, with the text `between` them and `after` the token."""
    if passwords.is_strong(token):
        return True
    if kind == WEAK:
        return passwords.is_word_and_number(token) and re.search(_AFTER_USER_NAME, between) is not None
    if passwords.is_long_id(token):
        return _is_secret_id(token, kind, between)
    if kind == KEY:
        return False
    is_value = _is_given_as_value(between)
    if is_note_id(token) and not (is_value and between.strip()):  # A title, and then the note's id.
        return False
    if kind == TOKEN:
        is_direct = is_value and (len(between.split()) <= 2 or is_random(token))
        return is_direct and passwords.is_possible(token) and not is_public_id(token)
    if passwords.is_possible(token):
        if is_value:
            return not _is_short_hash(token, between)
        return passwords.is_word_and_number(token) and not re.search(_CITES, between)  # not "fails on Windows11"
    if not is_value or is_placeholder(token) or not between.strip():
        return False
    is_counted = re.match(r"`? [a-z]+s\b", after)  # "is 100000 rounds", "is one-time-use codes"
    if token.isdigit():
        return len(token) >= 6 and not is_counted
    is_called = after.startswith("(")
    follows_is = between.strip(" `:").endswith("is")
    return follows_is and bool(re.fullmatch(_RUN_OF_WORDS, token)) and not (is_counted or is_called)


def _is_short_hash(token: str, between: str) -> bool:
    """Return whether the token is a commit's hash after a title, as in "Password reset expires: 3f2a1bc"."""
    words = between.split()
    return is_public_id(token) and len(words) > 1 and words[-1] not in _LINKS


def _is_secret_id(token: str, kind: str, between: str) -> bool:
    """Judge a UUID or a long hexadecimal number. Those that git and agents hand out must be given as the value."""
    if re.search(_NAMES_AN_ID, between) or re.search(_CITES, between):
        return False
    is_everyday_id = is_uuid(token) or len(token) == _COMMIT_HASH_LENGTH
    if kind == KEY:
        return not is_everyday_id and _is_given_as_value(between) and between.strip(" \"'`=") != ""
    return not is_everyday_id or _is_given_as_value(between)


def _is_given_as_value(between: str) -> bool:
    """Return whether the text between the word and a token presents the token as the word's value."""
    between = between.rstrip(_OPENING_QUOTES)
    if between == " on":  # This is Finnish for "is". Further from the word, it is English.
        return True
    return not between or between.endswith(_SIGNS) or between.rpartition(" ")[2].lower() in _LINKS


def _values_below(text: str, word_start: int, word_end: int, kind: str) -> Iterator[tuple[int, int]]:
    """Yield the values in a table's column, if the word ends the column's heading."""
    if not text[word_end : word_end + 20].lstrip("* ").startswith("|"):
        return
    rows = re.compile(_TABLE_ROWS).match(text, word_end)
    if not rows:
        return
    column = text[max(word_start - 300, 0) : word_start].rpartition("\n")[2].count("|")
    for row in re.compile(r"[^\n]+").finditer(text, *rows.span(1)):
        bars = [row.start() + bar.start() for bar in re.finditer(r"\|", row[0])]
        if 0 < column < len(bars):
            for first, last in tokens(text, bars[column - 1], bars[column]):
                value = text[first:last]
                if passwords.is_strong(value) or (kind == PASSWORD and passwords.is_possible(value)):
                    yield first, last


def _values_before(text: str, word_start: int, word_end: int, kind: str) -> Iterator[tuple[int, int]]:
    """Yield the values that come first, as in "use Tr0ub4dor as the password"."""
    start = max(word_start - _REACH_BEFORE, 0)
    start = max(start, text.rfind("\n", start, word_start) + 1)
    for first, last in tokens(text, start, word_start):
        is_whole = first > start or not text[first - 1 : first].strip()
        if is_whole and _is_secret_before(text[first:last], kind, text[last:word_end]):
            yield first, last


def _is_secret_before(token: str, kind: str, between: str) -> bool:
    """Judge a token that precedes a word for a credential. `between` runs to the word's end."""
    if passwords.is_strong(token):
        return True
    if kind != PASSWORD or not re.match(_GIVEN_BEFORE, between):
        return False
    return passwords.is_possible(token) and not is_public_id(token)

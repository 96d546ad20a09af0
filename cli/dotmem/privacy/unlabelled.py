"""Removes what looks like a secret although nothing beside it says so.

These are guesses, so they apply only to what dotmem captures. They never change a note or hold a file back.
"""

import re
from collections.abc import Iterator

from dotmem.privacy import credential_words, passwords, prose
from dotmem.privacy.values import blank_out, is_placeholder, is_public_id, is_random, keywords_in

# In code, a token ends at any punctuation of the syntax. A slash does not end base64, which is known by its padding.
_CODE_TOKEN = r"""(?:[^\s"'`()\[\]{}<>,;:=/\\|]|/(?=\S{0,80}=(?!\w))){8,300}+=*+"""
_HEX_KEY = r"(?:0x)?[0-9a-fA-F]{32,}"
_NAMES_A_HASH = r"(?i)\b(?:git|commit|sha\d*|revision|object|checksum|digest)\b"
_PERSONAL_NUMBER = r"\d{3}-\d\d-\d{4}|[3-6]\d{14,15}"  # a US social security number, or a card number
_EXPRESSION = r"""(?x)
    [A-Za-z_]\w*(?:\.[A-Za-z_]\w*)+           # crc32.Sum32
  | !?[\w-]+\.[a-z]{1,4}                      # talk-2026.md, which git excludes with a `!`
  | [\d.-]+[A-Za-z]?[\d.-]*\.\d.*             # 12.142A2, in a drawing's path
  | \d+&\w+=?                                 # 500&family=, in a query
"""
_DRAWING = r"(?i)[\d.-]*(?:[mlhvcsqtaz][\d.-]+)+z?"  # 4v6m4-6v6m1-10V4a1, in SVG
_VARIABLE = r"=(?<=[A-Z\d]=)[\"']?((?:[a-z]{1,10}[-_]){0,2}([a-z\d]{20,200}+))(?![\w/.-])"  # MAILER=key-VALUE
_JOINS_VALUES = r"%[0-9A-F]{2}|[@%]"  # app%3AVALUE, VALUE@host, bob%VALUE

# A word that has a digit and one of the symbols that password rules ask for, in either order.
_WITH_SYMBOL = r"[!@#$%^&*](?:(?<=\d.)|[^\s\d]{0,30}+\d)|\d[^\s\d!@#$%^&*]{1,30}+[!@#$%^&*]"
_NOTATION = r"""(?x)
    .*(?:[()/:=]|\*\*|&&)                     # f(X1)&&y, Shop/api#12
  | [\w.-]+\#L?\d[\dL-]*$                     # Issue#123, Cart#L10-L12
  | [A-Z][A-Za-z\d]*[\#$][a-z]\w{3,}[!?]?$    # Cart2#total, Outer$inner1
  | [\w.-]+\$\d+$                             # Outer$1
  | [\w.-]{3,}@(?:v?\d\d?|[\da-f]{6,}|[a-z][a-z\d.-]{3,})$   # PublishTask@2, Object@1b6d3586, Bob42@laptop
  | [\w.]+[*^&%][\w.]+(?:[-+*^][\w.]+)+$      # maxLen*2+1
  | [\w.]+[*^%]\d\d?(?:\.\d+)?$               # issueCount^1.81
  | \$\w+$ | [\d.]+%                          # $myVar1, 100%Done
"""
_ALONE_ON_A_LINE = r"(?m)^[ \t>*`-]{0,12}+(\S{8,100}?)[`*]{0,2}[ \t]*$"
_NEARBY = 200  # characters

# My password is swordfish.
_PLAIN_WORD = r"""(?x)
    (?i:pass(?:word|phrase))(?:[ ](?:for|of|on|to)(?:[ ][\w@.-]{1,40}+){1,4}?)?
    (?:[ ]is|'s)(?:[ ](?:now|just|still))?:?[ ]
    [`*]{0,2}([A-Za-z][a-z]{4,40}+)[`*]{0,2}
    (?=[.,;!)]?(?:\n|$)|[.,;!)][ ])"""
# If the password is swordfish, …
_CONDITION = r"(?i)\b(?:if|when|whether|unless|because|that|why|where|once|an?|each|every|no)\b[^.,;:\n]*$"
# What is said about a password: words with the ending of an adjective or a participle, and a few more.
_DESCRIBES = r"""(?xi)
    \w+(?:ed|ing|ble|ive|al|ly|less|ous|ful|ic|ent|ant|ary|ory|ate|lete|where|crypt|text|case|side|ward|est|er|en)
  | (?:in|un|non)?(?:valid|correct|secure|safe|set|known|clear|good|right)
  | wrong|blank|short|strong|stale|plain|random|unique|simple|complex|common|default|null|right|there|above|below
  | enough|ready|reset|shown|built|bogus|dummy|fresh|empty|local|again|today|first|absent|legacy|faulty|flaky|risky
  | yours|theirs|false|garbage|nonsense|binary|ascii|unicode|input|output|overkill|redundant|standard|opaque|alone
"""


def remove_from_code(text: str) -> str:
    """Return a command, an error line or a diff without all that looks like a password, a key or a personal number."""
    return blank_out(text, find_in_code(text))


def find_in_code(text: str) -> Iterator[tuple[int, int]]:
    """Yield what `remove_from_code` removes."""
    yield from _generated_variables(text)
    for match in re.finditer(_CODE_TOKEN, text):
        token = match[0].rstrip(".?")
        if not re.search(r"\d", token):
            continue
        before = text[max(match.start() - 60, 0) : match.start()].rpartition("\n")[2]
        is_key = re.fullmatch(_HEX_KEY, token) and not re.search(_NAMES_A_HASH, before)
        if is_key or re.fullmatch(_PERSONAL_NUMBER, token) or (_holds_password(token) and not _is_code(token, before)):
            yield match.start(), match.start() + len(token)


def _generated_variables(text: str) -> Iterator[tuple[int, int]]:
    """Yield the random values of environment variables, whatever their names. These may have only one case."""
    for match in re.finditer(_VARIABLE, text):
        if is_random(match[2]) and not is_public_id(match[2]):
            yield match.span(1)


def _holds_password(token: str) -> bool:
    parts = {token, token.removeprefix("-p"), *re.split(_JOINS_VALUES, token)}
    return any(passwords.is_strong(part) or passwords.is_word_and_number(part, digits=3) for part in parts)


def _is_code(token: str, before: str) -> bool:
    """Return whether the token is an expression or a part of a path, with nothing generated in it."""
    if re.fullmatch(_DRAWING, token):
        return True
    is_substitution = re.search(r"\bs/\S*$", before)  # sed s/old/VALUE/
    is_in_path = before.endswith(("/", "\\")) and "@" not in token and not is_substitution
    if not is_in_path and not re.fullmatch(_EXPRESSION, token):
        return False
    without_words = re.sub(r"^(?:[a-z]{3,}[-_])+", "", token)  # build-cache-eqYk1k is a temporary folder.
    return not any(is_random(part) for part in without_words.split("."))


def find_in_prose(text: str) -> Iterator[tuple[int, int]]:
    """Yield the likely passwords in a prompt or an answer. Prose has many names, so this asks for more than in code."""
    yield from _unmistakable(text)
    yield from _generated_variables(text)
    yield from _pasted(text)
    yield from _plain_words(text)


def _unmistakable(text: str) -> Iterator[tuple[int, int]]:
    """Yield the tokens that have all that password rules ask for: both cases, a digit and a symbol."""
    done = 0
    for match in re.finditer(_WITH_SYMBOL, text):
        if match.start() < done:
            continue
        earliest = max(match.start() - _NEARBY, done)
        start = max(text.rfind(" ", earliest, match.start()), text.rfind("\n", earliest, match.start()), earliest)
        done = match.end()
        for first, last in prose.tokens(text, start, match.end()):
            done = max(done, last)
            token = text[first:last]
            inside = token.rstrip("!")  # "It works on Windows11!"
            is_mixed = passwords.has_symbol(inside) and passwords.has_both_cases(inside)
            if is_mixed and passwords.is_strong(token) and not re.match(_NOTATION, token):
                yield first, last


def _pasted(text: str) -> Iterator[tuple[int, int]]:
    """Yield the password-like tokens that have a line to themselves, near a line that speaks of a credential."""
    for match in re.finditer(_ALONE_ON_A_LINE, text):
        token = match[1]
        if passwords.is_strong(token) and (is_random(token) or not re.match(_NOTATION, token)):
            nearby = text[max(match.start() - _NEARBY, 0) : match.end() + _NEARBY]
            if any(credential_words.find(nearby)):
                yield match.span(1)


def _plain_words(text: str) -> Iterator[tuple[int, int]]:
    """Yield the words that an English sentence gives as a password, unless they describe one, as "expired" does."""
    if not keywords_in(text.lower(), ("password", "passphrase")):
        return
    for match in re.finditer(_PLAIN_WORD, text):
        word = match[1]
        is_general = re.search(_CONDITION, text[max(match.start() - 60, 0) : match.start()])
        if not (is_general or is_placeholder(word) or re.fullmatch(_DESCRIBES, word)):
            yield match.span(1)

"""Tells a value that may be a secret from what merely stands for one."""

import re

REDACTED = "[redacted]"
Span = tuple[int, int, str]  # start, end, kind

_PLACEHOLDER = r"""(?x)
    \[redacted | \$[{(] | \#?\{[{\w%}] | </
  | \$(?:[A-Z_][A-Z0-9_]*|[a-z_]+|[a-z]+[A-Z][A-Za-z]*|\d|env:\w+)(?![\w$!@#%^&*])
  | <[\w -]+> | <[A-Za-z_ -]+$ | %[(s] | %\w+%$ | \[[A-Za-z_ -]+\]$ | [\W_]*$ | .{0,12}(?:\.\.\.|…|\*\*\*)$
  | (?i: (?:[a-z_-]{0,12}[_-])?x{3,}[x_-]*$ | (?:your|insert|enter)[ _-][a-z _-]*(?:key|token|here)$
       | (?:your|my|new|old|the)?[_-]?(?:pass(?:word|wd|phrase)?|pwd?|secret|token|(?:api)?[_-]?key)(?:[_-]here)?$
       | (?:none|null|nil|true|false|yes|no|on|off|undefined|empty|required|optional|redacted|hidden|todo|n/a)$
       | (?:str|string|bytes|int|bool|boolean|any|text|value|number|object|unknown)\??$ )
"""


def holds(folded: str, needles: str) -> bool:
    """Whether the text has any of these words in it, which costs far less than compiling and running a pattern."""
    return any(map(folded.__contains__, needles.split()))


def is_placeholder(value: str) -> bool:
    """Such as `${VAR}`, `<your key>`, `****`, `None` or `str`."""
    return re.match(_PLACEHOLDER, value[:200]) is not None


def is_word(value: str) -> bool:
    """A word of prose or code, such as `expired`, `sign-in` or `accessToken`."""
    return re.fullmatch(r"[^\W\d]+(?:['’.:/-]{1,2}[^\W\d]+)*+", value) is not None and not is_random(value)


def is_term(value: str) -> bool:
    """A name that has digits in it, such as `argon2id`, `OAuth2-based`, `v2.1` or `API_KEY_V2`."""
    stems = r"argon|pbkdf|oauth|sha|md|aes|rsa?|[he]s|ed|base|utf|u?int|[iu]|float|x|v"
    return re.fullmatch(rf"(?i:(?:{stems})-?[\d.]{{1,5}}(?:id|[_-][a-z]+)?)|[A-Z]+(?:_[A-Z]+\d?)+", value) is not None


def is_random(value: str) -> bool:
    """Long, and changing between digits and the two cases more often than names do."""
    value = value[:200]
    if len(value) < 16 or not re.fullmatch(r"[\w+/=.~:|-]+", value, re.ASCII):
        return False
    runs = re.findall(r"[A-Z]?[a-z]+|[A-Z]+|[0-9]+", value)
    return len(runs) >= 6 and sum(map(len, runs)) < 3.2 * len(runs)


def is_public_id(value: str) -> bool:
    """A commit hash, a digest or a UUID."""
    return re.fullmatch(r"(?i)[0-9a-f]{7,64}|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", value) is not None

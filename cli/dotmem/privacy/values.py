"""Tells a value that may be a secret from a placeholder, a word, a technical term or an everyday setting."""

import re
from collections.abc import Iterable

REDACTED = "[redacted]"
Span = tuple[int, int, str]  # start, end, kind

_LONGEST = 200  # A value is judged by this many characters, which keeps the time linear.
_PLACEHOLDER = r"""(?x)
    \[redacted
  | \$[{(] | \#?\{[{\w%}]                                                           # ${VAR}, $(command), {{ name }}
  | \$(?:[A-Z_][A-Z0-9_]*|[a-z_]+|[a-z]+[A-Z][A-Za-z]*|\d|env:\w+)(?![\w$!@#%^&*])  # $VAR, $1
  | </ | <[\w -]+> | <[A-Za-z_ -]+$ | \[[A-Za-z_ -]+\]?$                            # <your key>, [password]
  | %[(s] | %\w+%$                                                                  # %s, %VAR%
  | [\W_]*$ | .{0,12}(?:\.\.\.|…|\*\*\*)$                                           # ****, sk-...
  | (?i: (?:[a-z_-]{0,12}[_-])?x{3,}[x_-]*$                                         # ghp_xxxx
       | (?:your|insert|enter)[ _-][a-z _-]*(?:key|token|here)$                     # your-api-key-here
       | (?:your|my|new|old|the)?[_-]?
         (?:pass(?:word|wd|phrase)?|pwd?|secret|token|(?:api)?[_-]?key)(?:[_-]here)?$   # new_password
       | (?:none|null|nil|true|false|yes|no|on|off|undefined|empty|required|optional|redacted|hidden|todo|n/a)$
       | (?:str|string|bytes|int|bool|boolean|any|text|value|number|object|unknown)\??$ )
"""
_TERM = r"""(?x:
    (?i: (?:argon|pbkdf|oauth|auth|sha|md|aes|rsa?|[hep]s|ed|base|utf|u?int|float|ipv|tls|tlsv|http|python|[iuxvs]|ec
           |pkcs|fido|rfc|iso|ntlmv|blake|chacha|poly|secp|curve|cve|es|win|sqlite|boto|psycopg|route|port)
         \d{1,5} (?:id|url|[a-z]\d?)?                                                     # argon2id, RS256
       | 1password | [23]fa | k[38]s | e2e | i18n | a11y | u2f | log4j | neo4j )
  | \d{1,6} (?i:m?s|[mhdkx]|min|[kmg]i?b|bits?|bytes?|px|st|nd|rd|th|xx)                  # 30min
  | (?:[A-Za-z]{1,4}|[A-Za-z]+[A-Z][A-Za-z]*|(?i:keccak|aarch|whirlpool)) (?:64|128|256|384|512|509|25519)  # HmacSHA256
  | [A-Za-z]+(?:64|128|256|384|512|509|25519)[A-Z][A-Za-z]+ | [A-Za-z]+V\d(?:[A-Z][A-Za-z]+)?     # Sha256Hasher, AuthV2
  | [a-z]+[02](?:[A-Z][a-z]+)+ | [A-Z][A-Za-z]*\d(?:[A-Z][a-z]{2,})+                      # oauth2Client
  | [a-z]+(?:[A-Z][a-z]+)+(?:16|32)                                                       # readString16
)"""
_HYPHENATED_TERM = r"""(?xi)
    \d{1,4}(?:-\d{1,4})?(?:-[a-z]+)+                                  # 32-byte, 8-64-character
  | (?:sha|aes|rsa|utf|p|x|iso|rfc|cve|pkcs)[-.]\d+(?:-\w{1,6})*      # SHA-256, AES-256-GCM
"""
_VARIABLE = r"[A-Z]+(?:_[A-Z]+\d?)+"  # API_KEY_V2
_STANDARD = r"V\d|(?i:(?:utf|int|float|base|crc|sha|aes|md|ipv|auth|[rhe]s)\d)"  # V2, UTF16, OAuth2
_NAME = r"""(?x)(?:
    [A-Z][a-z]{2,}+ | (?<![A-Za-z\d])[a-z]{2,}+ | [A-Z]{1,5}(?![a-z])   # Controller, get, UTF
  | (?:By|Id|To|Of|I[nsf]|O[nr]|A[ts]|Up|Db|Ui|No|Ec)(?![a-z])
  | (?:16|32|64|128|256|384|512|\d)(?![a-z\d])                          # Leetspeak goes on in lower case.
  | (?:[._]|::|->|\#(?=[a-z]{2}))(?=[A-Za-z])
)++"""
_SETTING = r"""(?x)
    [\d.:]{1,5} | \d{1,3}\.\d{1,3}\.\d{1,3}                                         # 3000, 1.2.3
  | (?:127\.0\.0\.1|0\.0\.0\.0|localhost)(?::\d+)?                                  # localhost:8080
  | [.~]{0,2}/[a-z0-9/._-]*                                                         # /api/v1
  | [a-z]{2}-[a-z]+-\d | [a-z]{2}[_-][A-Z]{2}(?:\.[\w-]+)?                          # us-east-1, en_US.UTF-8
  | (?:[\w+]+:)?//(?:localhost|127\.0\.0\.1|[a-z]+)(?::\d+)?(?:/[\w./-]{0,30})?     # redis://cache:6379/0
  | [a-z_]+(?:/[a-z_.-]+)+                                                          # config/app.yml
  | (?:font|audio|video|image|text|application)/[a-z\d.+-]+                         # font/woff2
  | sqlite:[\w:./-]+                                                                # sqlite:///shop.db
"""


def blank_out(text: str, spans: Iterable[tuple[int, int]], marker: str = REDACTED) -> str:
    """Return the text with a marker in place of each span. Spans that overlap share one marker."""
    pieces = []
    done = 0
    for start, end in sorted(spans):
        if start >= done:
            pieces += [text[done:start], marker]
        done = max(done, end)
    return "".join(pieces) + text[done:]


def is_placeholder(value: str) -> bool:
    """Return whether the value only stands for one, as `${VAR}`, `<your key>`, `****`, `None` and `str` do."""
    return re.match(_PLACEHOLDER, value[:_LONGEST]) is not None


def is_word(value: str) -> bool:
    """Return whether the value is a word of prose or code, such as `expired`, `sign-in` or `accessToken`."""
    return re.fullmatch(r"[^\W\d]+(?:['’.:/-]{1,2}[^\W\d]+)*+", value) is not None and not is_random(value)


def is_term(value: str) -> bool:
    """Return whether the value is a name with digits in it, such as `argon2id`, `RS256-signed` or `32-byte`."""
    if re.fullmatch(_VARIABLE, value) or (re.search(_STANDARD, value) and is_name(value)):
        return True
    value = value[:_LONGEST]
    parts = re.split(r"[-_./+]", value)
    has_term = any(re.fullmatch(_TERM, part) for part in parts) or re.fullmatch(_HYPHENATED_TERM, value)
    return bool(has_term) and all(part.isalpha() or re.fullmatch(rf"{_TERM}|\d{{1,4}}", part) for part in parts)


def is_name(value: str) -> bool:
    """Return whether the value is a name in code, of whole words and small numbers, as `getUserV2WithRetry3` is."""
    if not re.fullmatch(_NAME, value[:_LONGEST]):
        return False
    words = [run for run in runs_of(value) if len(run) > 2 and re.search("[aeiouy]|UTF", run)]
    is_written_as_code = value[0].islower() or re.search(rf"{_STANDARD}|::|#|[A-Z]\d[A-Z]", value)
    return bool(is_written_as_code) and len(words) > 1 and len("".join(words)) > max(len(value) / 2, 9)


def is_setting(value: str) -> bool:
    """Return whether the value is an everyday one in a configuration file, such as `3000` or `./data`."""
    return is_term(value) or re.fullmatch(_SETTING, value[:_LONGEST]) is not None


def runs_of(value: str) -> list[str]:
    """Return the words and numbers of a value: `Xy7ab` has `Xy`, `7` and `ab`. Generated text has short ones."""
    return re.findall(r"[A-Z]?[a-z]+|[A-Z]+|[0-9]+", value)


def is_random(value: str) -> bool:
    """Return whether the value is long, and changes between digits and the two cases more often than names do."""
    value = value[:_LONGEST]
    if len(value) < 16 or not re.fullmatch(r"[\w+/=.~:|-]+", value, re.ASCII):
        return False
    runs = runs_of(value)
    return len(runs) >= 6 and sum(map(len, runs)) < 3.2 * len(runs)


def is_public_id(value: str) -> bool:
    """Return whether the value is shaped like a commit hash, a digest or a UUID."""
    return re.fullmatch(r"(?i)[0-9a-f]{7,64}|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", value) is not None


def is_note_id(value: str) -> bool:
    """Return whether the value is shaped like the ids that dotmem gives to notes, which have no i, l, o, 0 or 1."""
    return re.fullmatch(r"[a-hjkmnp-z][a-hjkmnp-z2-9]{8}", value) is not None

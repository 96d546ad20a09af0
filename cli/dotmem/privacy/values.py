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
_TERM = r"""(?x:
    (?i: (?:argon|pbkdf|oauth|auth|sha|md|aes|rsa?|[hep]s|ed|base|utf|u?int|float|ipv|tls|tlsv|http|python|[iuxvs]|ec
           |pkcs|fido|rfc|iso|ntlmv|blake|chacha|poly|secp|curve|cve|es|win|sqlite|boto|psycopg|route|port)
         \d{1,5} (?:id|url|[a-z]\d?)? | 1password | [23]fa | k[38]s | e2e | i18n | a11y | u2f | log4j | neo4j )
  | \d{1,6} (?i:m?s|[mhdkx]|min|[kmg]i?b|bits?|bytes?|px|st|nd|rd|th|xx)                 # 30min
  | [A-Za-z]+(?:64|128|256|384|512|509|25519|V\d)(?:[A-Z][A-Za-z]+)?                      # HmacSHA256
  | [a-z]+[02](?:[A-Z][a-z]+)+ | [A-Z][A-Za-z]*\d(?:[A-Z][a-z]{2,})+                      # oauth2Client
  | [a-z]+(?:[A-Z][a-z]+)+(?:16|32)                                                       # readString16
)"""
_MEASURE = (
    r"(?i:\d{1,4}(?:-\d{1,4})?(?:-[a-z]+)+|(?:sha|aes|rsa|utf|p|x|iso|rfc|cve|pkcs)[-.]\d+(?:-\w{1,6})*)"  # SHA-256
)
_STANDARD = (
    r"(?i:(?:utf|u?int|float|base|crc)(?:8|16|32|64)|(?:sha|aes)(?:1|128|256|384|512)|md5|ipv[46]|oauth2|x509|ed25519|ed448)"
    r"(?:[LB]E)?|[RHE]S(?:256|384|512)"
)
_SETTING = r"""(?x)
    [\d.:]{1,5} | \d{1,3}\.\d{1,3}\.\d{1,3} | 127\.0\.0\.1(?::\d+)? | 0\.0\.0\.0(?::\d+)? | localhost(?::\d+)?
  | [.~]{0,2}/[a-z0-9/._-]*                                                         # /api/v1
  | [a-z]{2}-[a-z]+-\d | [a-z]{2}[_-][A-Z]{2}(?:\.[\w-]+)?                           # us-east-1, en_US.UTF-8
  | (?:[\w+]+:)?//(?:localhost|127\.0\.0\.1|[a-z]+)(?::\d+)?(?:/[\w./-]{0,30})?     # redis://cache:6379/0
  | [a-z_]+(?:/[a-z_.-]+)+                                                          # config/app.yml
  | sqlite:[\w:./-]+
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
    """A name that has digits in it, such as `argon2id`, `RS256-signed`, `32-byte`, `v2.1` or `API_KEY_V2`."""
    if re.fullmatch(r"[A-Z]+(?:_[A-Z]+\d?)+", value) or is_identifier(value):
        return True
    parts = re.split(r"[-_./+]", value[:200])
    if not any(re.fullmatch(_TERM, part) for part in parts) and not re.fullmatch(_MEASURE, value[:200]):
        return False
    return all(part.isalpha() or re.fullmatch(rf"{_TERM}|\d{{1,4}}", part) for part in parts)


def is_identifier(value: str) -> bool:
    """A name in code that has the name of a standard in it, such as `convertUTF8ToUTF16LE`."""
    rest = re.sub(_STANDARD, "", value[:200])
    return rest != value[:200] and re.fullmatch(r"[a-z]*(?:[A-Z][a-z]+)*", rest) is not None


def is_setting(value: str) -> bool:
    """An everyday value in a configuration file, such as `3000`, `./data` or `http://localhost:8080`."""
    return is_term(value) or re.fullmatch(_SETTING, value[:200]) is not None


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

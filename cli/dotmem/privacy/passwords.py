"""Judges by its shape alone how much a token looks like a password.

Words, names in code, paths and terms such as `SHA-256` never do, so talk about passwords stays as it is.
"""

import re

from dotmem.privacy.values import REDACTED, is_placeholder, is_public_id, is_random, is_term

_CODE = r"""(?x)
    \+?[A-Za-z_][\w.:]*[(\[{<] | [-\[<{(\\\#./] | @[a-z][\w/.-]*$       # verify(x), --flag, [id], @name
  | ~/ | [A-Za-z]:[\\/] | .*:// | [\w.@-]+(?:/[\w.@*-]+){2,}/?$         # paths and addresses
  | [\w./@*+-]+\.[a-z]{1,7}(?:[:\#]L?[\d:-]+|::.*)?$                    # cart.py:12, me@example.com
  | [A-Za-z_]+\d?(?:(?:\.|::|->)[A-Za-z_]+\d?)+$                        # self.key2
  | [a-z]+\d?(?:_[a-z]+\d?)+$ | Test[A-Z]\w*(?:/\w+)*$                  # test_login2, TestLogin/case12
  | [A-Za-z_]+(?:20[014]|30[124]|4[02]\d|50[0-4])(?:_?[A-Z][a-z]+|_[a-z]+)+$   # handle401Response
  | [a-z][\w/-]*@[v^~]?\d\d?(?:\.[\w.-]+)?$                             # react@18
  | [A-Za-z][\w/-]*?\d\.\d{1,2}(?:[.-]\w+)*$                            # Ubuntu22.04
  | [a-z]+(?:-[a-z]+)*-v?\d\d?(?:-[a-z\d]{1,8})*$                       # us-east-1
  | [A-Z]{1,10}-\d+$ | [A-Z]{1,3}\d+$ | [a-z/-]+\#\d+$ | \d{4}-\d\d-\d\d  # SHOP-123, TS2345, shop#12, dates
  | [\w.]+\*\d+$ | \d+\*[\w.]+$                                         # size*2
  | [0-9a-f]{7,40}[~^] | [\w/-]+@[0-9a-f]{40}$                          # git's revisions
"""
_SYNTAX = r"[\[\]{}<>;\\,]|\$[({]|%[0-9A-Fsdv]|\w=\w"  # a[0], ${A}, %20, a=b
_SYMBOL = r"[!@#$%^&*]"
_WORD_AND_NUMBER = r"""(?x)
    [A-Za-z][a-z]{2}[-_.]?\d{3}       # Summer2024
  | \d\d[-_.]?[A-Z][a-z]{2}           # 24Summer
  | [a-z]{3}\d\d[-_][A-Za-z]          # Summer24-x
"""
_DIGITS_FOR_A_LETTER = r"[A-Za-z]\d+(?=[A-Za-z])"  # twice in Tr0ub4dor


def is_possible(token: str) -> bool:
    """Return whether the token could be a password: it mixes letters with digits or symbols, and is no name or path."""
    if len(token) < 6 or not re.search(r"\d|[!@#$%^&*+~]\w", token) or not re.search(r"[^\W\d_]", token):
        return False
    if re.match(_CODE, token) and not _is_base64(token):
        return False
    return not (REDACTED[:-1] in token or is_placeholder(token) or is_term(token.rstrip("!")))


def is_strong(token: str) -> bool:
    """Return whether the token looks like a password by itself, as `Summer2024!`, `Tr0ub4dor` and `x7$kQ9zL` do."""
    if len(token) < 8 or not re.search(r"\d", token) or re.search(_SYNTAX, token):
        return False
    if has_symbol(token) and re.search(r"[A-Za-z]{2}", token):
        return is_possible(token)
    if not has_both_cases(token):
        return False
    is_disguised_word = len(re.findall(_DIGITS_FOR_A_LETTER, token)) > 1
    return bool(re.search(_WORD_AND_NUMBER, token) or is_disguised_word or is_random(token)) and is_possible(token)


def is_word_and_number(token: str, digits: int = 2) -> bool:
    """Return whether the token is the commonest kind of weak password, such as `summer2024`."""
    if len(token) < 8 or not re.fullmatch(rf"[A-Za-z][a-z]{{3,}}\d{{{digits},}}[a-z]?", token):
        return False
    return is_possible(token) and not is_public_id(token)


def is_long_id(token: str) -> bool:
    """Return whether it is a UUID or a long run of hexadecimal digits, which is secret only by what is said of it."""
    return len(token) >= 20 and is_public_id(token.removeprefix("0x")) and not token.isdigit()


def looks_like_one(value: str) -> bool:
    """Return whether a whole value looks like a password or a key."""
    return is_strong(value) or is_long_id(value)


def has_symbol(token: str) -> bool:
    return re.search(_SYMBOL, token.strip("*")) is not None  # Stars at the ends are emphasis.


def has_both_cases(token: str) -> bool:
    return bool(re.search("[a-z]", token) and re.search("[A-Z]", token))


def _is_base64(token: str) -> bool:
    """Return whether the token is encoded data, which its slashes can make look like a path."""
    if "." in token or token.startswith(("/", "~", "-")) or token[1:2] == ":":
        return False
    return is_random(token) and bool(re.search("[A-Z]", token) and re.search(r"\d", token))

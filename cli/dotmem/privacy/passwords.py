"""Judges by its shape alone how much a value looks like a password or a key.

Words, names in code, paths and terms such as `SHA-256` never do, so talk about passwords stays as it is.
"""

import re
from functools import lru_cache

from dotmem.privacy.values import REDACTED, is_name, is_placeholder, is_public_id, is_random, is_term, is_word, runs_of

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
  | [a-z]+\d?(?::[a-z]+\d?)+$ | arn: | .*\.(?:woff2|mp[34])$ | \d+[a-z]+/[a-z]+$   # auth:v2:refresh, 100req/min
  | [v^~]?\d+\.\d+\.\d+(?:[-+.][\w.+-]+)?$                              # 10.0.0-rc.1
  | .*@sha\d+$ | \d{8,14}_[A-Za-z] | (?:font|audio|video|image)/[a-z]   # shop@sha256, 20260301_AddCart, font/woff2
  | [a-z-]+-\[ | (?:[\d.]++(?:%|px|r?em|[dsl]?v[hw]|fr|ch)?[-+*/_]*+)++$  # w-[50%-1rem], and what is in its brackets
  | (?:/?\$(?:\d|[a-z_]++)){2,}$ | .*lambda\$ | \^[(\[\\]               # $1$args, Cart.lambda$total$0, ^[a-z]
"""
_SYNTAX = r"[\[\]{}<>;\\,]|\$[({]|%[0-9A-Fsdv]|\w=\w"  # a[0], ${A}, %20, a=b
_SYMBOL = r"[!@#$%^&*]"
_WORD_AND_NUMBER = r"""(?x)
    [A-Za-z][a-z]{2}[-_.]?\d{3}       # Summer2024
  | \d\d[-_.]?[A-Z][a-z]{2}           # 24Summer
  | [a-z]{3}\d\d[-_][A-Za-z]          # Summer24-x
"""
_DIGITS_FOR_A_LETTER = r"[A-Za-z]\d+(?=[A-Za-z])"  # twice in Tr0ub4dor
# What a password may look like too, so that it is taken for notation only where no label says otherwise.
_NOTATION = r"""(?x)
    .*(?:[()/:=]|\*\*|&&)                     # f(X1)&&y, Shop/api#12
  | [\w.-]+\#L?\d[\dL-]*$                     # Issue#123, Cart#L10-L12
  | [A-Z][A-Za-z\d]*[\#$][a-z]\w{3,}[!?]?$    # Cart2#total, Outer$inner1
  | [\w.-]{3,}@(?:v?\d\d?|[\da-f]{6,}|[a-z][a-z\d.-]{3,})$   # PublishTask@2, Object@1b6d3586, Bob42@laptop
  | [\w.]+[*^&%][\w.]+(?:[-+*^][\w.]+)+$      # maxLen*2+1
  | [\w.]+[*^%]\d\d?(?:\.\d+)?$               # issueCount^1.81
  | [\w.-]+\$\d+$ | \$\w+$ | [\d.]+%          # Outer$1, $myVar1, 100%Done
"""
_EXPRESSION = r"""(?x)
    [A-Za-z_]\w*(?:\.[A-Za-z_]\w*)+           # crc32.Sum32
  | !?[\w-]+\.[a-z]{1,4}                      # talk-2026.md, which git excludes with a `!`
  | [\d.-]+[A-Za-z]?[\d.-]*\.\d.*             # 12.142A2, in a drawing's path
  | \d+&\w+=?                                 # 500&family=, in a query
"""
_DRAWING = r"(?i)[\d.-]*(?:[mlhvcsqtaz][\d.-]+)+z?"  # 4v6m4-6v6m1-10V4a1, in SVG
# What stands for a value where it could be written out.
_REFERENCE = r"""(?x)
    [-*&!(]*[A-Za-z_][\w.:>?!-]*[(\[<] | [(\[{]                  # form["password"], load(), (a or b)
  | [~.]{0,2}/[a-z]+/ | (?:[\w.-]+/)+[\w.-]+\.[a-z]{1,5}$ | \w+://   # paths and addresses
  | [a-zA-Z_]+\d?(?:\.[a-zA-Z_]+\d?)+$ | \w+,\w+[=:]             # self.password; pw,user=name
  | (?i:[a-z_]*(?:pass(?:word|wd)?|pwd?|secret|token|key)_?\d)$  # password2
"""
_VERSIONED_NAME = r"[A-Za-z]+(?:[_.:-][A-Za-z]+)+[_.:-]?v?\d{1,2}(?:[_.:-][A-Za-z]+)*"  # cart-items-v2


def is_possible(token: str) -> bool:
    """Return whether the token could be a password: it mixes letters with digits or symbols, and is no name or path."""
    if len(token) < 6 or not re.search(r"\d|[!@#$%^&*+~]\w", token) or not re.search(r"[^\W\d_]", token):
        return False
    if re.match(_CODE, token) and not _is_base64(token):
        return False
    return not (REDACTED[:-1] in token or is_placeholder(token) or is_term(token.rstrip("!")))


@lru_cache(maxsize=4096)
def is_strong(token: str) -> bool:
    """Return whether the token looks like a password by itself, as `Summer2024!`, `Tr0ub4dor` and `x7$kQ9zL` do."""
    if len(token) < 8 or not re.search(r"\d", token) or re.search(_SYNTAX, token):
        return False
    is_disguised_word = len(re.findall(_DIGITS_FOR_A_LETTER, token)) > 1
    is_mixed = _has_both_cases(token) and (is_disguised_word or re.search(_WORD_AND_NUMBER, token) or is_random(token))
    has_symbol = _has_symbol(token) and re.search(r"[A-Za-z]{2}", token)
    return bool(is_mixed or has_symbol) and is_possible(token) and not is_name(token)


def is_strong_alone(token: str) -> bool:
    return is_strong(token) and (is_random(token) or not re.match(_NOTATION, token))


def is_unmistakable(token: str) -> bool:
    """Return whether the token has all that password rules ask for: both cases, a digit and a symbol."""
    inside = token.rstrip("!")  # "It works on Windows11!"
    return _has_symbol(inside) and _has_both_cases(inside) and is_strong_alone(token)


@lru_cache(maxsize=4096)
def is_in_code(token: str) -> bool:
    """Return whether a token of code holds a password, also as in `-pVALUE`, `VALUE@host` and `bob%VALUE`."""
    if not re.search(r"\d", token) or re.fullmatch(_DRAWING, token):
        return False
    if re.fullmatch(_EXPRESSION, token) and not has_random_part(token):
        return False
    parts = {token, token.removeprefix("-p"), *re.split(r"%[0-9A-F]{2}|[@%]", token)}
    return any(is_strong(part) or is_word_and_number(part, digits=3) for part in parts)


def has_random_part(token: str) -> bool:
    without_words = re.sub(r"^(?:[a-z]{3,}[-_])+", "", token)  # build-cache-eqYk1k is a temporary folder.
    return any(is_random(part) for part in without_words.split("."))


def is_generated(word: str) -> bool:
    """Return whether a word is random. Hashes have one case, and names switch between cases less often."""
    if word.startswith("0x") or not (re.search("[0-9]", word) and _has_both_cases(word)):
        return False
    return len(word) < 2.7 * len(runs_of(word)) and not is_name(word)


def is_literal(value: str) -> bool:
    """Return whether a value that has no quotes is written out, and is no variable, call, path or word."""
    is_reference = re.match(_REFERENCE, value) and not is_random(value)
    if is_reference or is_word(value.lstrip("*&@!:")):
        return False
    return len(value) > 3 and not is_placeholder(value) and not is_term(value)


def is_issued(value: str) -> bool:
    """Judge the value of a name such as `token`, which parsers and dictionaries use as well."""
    has_letters_and_digits = re.fullmatch(r"(?a)(?=.*\d)(?=.*[A-Za-z])[\w+/=.:~|!@#$%-]{8,}", value)
    is_generated = is_random(value) or (has_letters_and_digits and not re.fullmatch(_VERSIONED_NAME, value))
    return bool(is_generated) and is_literal(value)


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


def _has_symbol(token: str) -> bool:
    return re.search(_SYMBOL, token.strip("*")) is not None  # Stars at the ends are emphasis.


def _has_both_cases(token: str) -> bool:
    return bool(re.search("[a-z]", token) and re.search("[A-Z]", token))


def _is_base64(token: str) -> bool:
    """Return whether the token is encoded data, which its slashes can make look like a path."""
    if "." in token or token.startswith(("/", "~", "-")) or token[1:2] == ":":
        return False
    return is_random(token) and bool(re.search("[A-Z]", token) and re.search(r"\d", token))

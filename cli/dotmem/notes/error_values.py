"""Masks the values in an error line. They come from the data that a program ran on, which is not the team's to keep."""

import re
from collections.abc import Iterable

from dotmem.privacy import names
from dotmem.privacy.values import blank_out

MASK = "…"
_ADDRESS = r"(?<![\w.+-])(?!git@)[\w.+-]{1,64}+@(?:[\w-]{1,63}+\.){1,6}[A-Za-z]{2,}\b"
_DETAIL = re.compile(
    rf"""(?x) {_ADDRESS}
  | (?<![\w.])(?!127\.|0\.)\d{{1,3}}(?:\.\d{{1,3}}){{3}}(?![\w.])               # another machine's address
  | \b[0-9a-fA-F]{{8}}(?:-[0-9a-fA-F]{{4}}){{3}}-[0-9a-fA-F]{{12}}\b            # a UUID
  | \b[a-z]{{2,8}}_(?=[A-Za-z]*\d)(?=\w*[A-Z]|\d{{4}})[A-Za-z\d]{{4,}}\b        # cus_9XkQ2m
  | (?<![\w.:-])(?!CVE|ORA|ERR|SQL)(?:[A-Z]{{2,5}}-|\+)?\d(?:[ ()/-]{{0,2}}\d){{4,}}+(?![\w.]\w)   # an id, a phone
  | \b\d{{1,5}}[ ](?:[A-Z][a-z]+[ ]){{1,3}}(?:St(?:reet)?|R(?:oa)?d|Ave(?:nue)?|Lane|Drive|Way)\b
  | (?<=\)=\()[^()]+ | (?<=row[ ]contains[ ]\()[^()]+                           # a row, as PostgreSQL shows it
    """
)
_QUOTED = re.compile(r"""(?<!\w)(?:'((?:[^'\n]|(?<=\w)'(?=\w))*+)'|"([^"\n]*+)"|[‘“]([^’”\n]*+)[’”])""")
# A quoted word stays where the message says that it is a part of the program, as in "no module named 'yaml'".
_NAMES_CODE = re.compile(
    r"(?i)(?:\b(?:module(?: named)?|(?:import|NameError:) name|package|attribute|property|reading|method|function|type"
    r"|class|argument|option|flag|command|script|target|column|table|relation|constraint|field|index|variable|symbol"
    r"|import|resolve|for key|fixture|branch|directory|open)|KeyError|' from):? $"
)
_IS_CODE = re.compile(
    r"\W{0,3}|-{1,2}[a-z][\w-]*|[A-Z]+(?:_[A-Z\d]+)+|[\w./@-]+\.(?:py|[cm]?[jt]sx?|go|rs|rb|java|toml|ya?ml|lock)"
    r"|None(?:Type)?|null|undefined|str(?:ing)?|int|float|number|bool(?:ean)?|list|dict|tuple|bytes|Decimal|utf-8"
)
_PERSON = r"(?i)\b(?:user|customer|client|name|patient|employee|member|owner|author|contact)"
_NAMED = re.compile(rf"{_PERSON}(?:name)?=([^\s,;)'\"]+)")


def masked(error: str) -> str:
    """Return an error line with a mask for each name, address, id and quoted value. Masking again changes nothing."""
    return blank_out(error, _spans(error), MASK)


def details(error: str) -> set[str]:
    """Return those of an error's values that mean the same in any text, unlike a quoted `build` or `12`."""
    values = {error[start:end] for start, end in _spans(error)}
    values = {value for value in values if not re.fullmatch(r".{0,4}|[A-Za-z_:./-]+|[a-z ]+|[\d.]{5}", value)}
    words = (word for start, end in _names(error) for word in error[start:end].split())
    return values | {word for word in words if not names.is_ordinary(word)}


def without(text: str, values: Iterable[str]) -> str:
    """Return a text that tells of an error with a mask for each of its `details`."""
    for value in sorted(filter(text.__contains__, values), key=len, reverse=True):
        text = re.sub(rf"(?<!\w){re.escape(value)}(?!\w)", MASK, text)
    return text


def without_addresses(command: str) -> str:
    return re.sub(_ADDRESS, MASK, command)


def _spans(error: str) -> list[tuple[int, int]]:
    spans = [match.span() for match in _DETAIL.finditer(error)]
    spans += [match.span(1) for match in _NAMED.finditer(error)]
    for match in _QUOTED.finditer(error):
        group = match.lastindex or 0
        value, before = match[group], error[: match.start()]
        is_named_as_code = _NAMES_CODE.search(before) and " " not in value and not _is_name_of_a_key(value, before)
        if not (is_named_as_code or _IS_CODE.fullmatch(value) or error.startswith(" object ", match.end())):
            spans.append(match.span(group))
    return spans + _names(error)


def _is_name_of_a_key(value: str, before: str) -> bool:
    """Return whether a missing key is a person's name or an id, and not a field."""
    return before.endswith("KeyError: ") and bool(value.istitle() or re.search(r"\d{3}", value))


def _names(error: str) -> list[tuple[int, int]]:
    """Return where people are named: by two capitalised words, or by one after a word such as "customer"."""
    spans = []
    for match in re.finditer(names.CAPITALISED_WORDS, error):
        words = [word for word in re.finditer(r"\S+", match[0]) if not re.search("[a-z][A-Z]|[A-Z]{2}", word[0][2:])]
        telling = [word for word in words if not names.is_ordinary(word[0])]
        follows_person = re.search(rf"{_PERSON}:? $", error[: match.start()])
        if telling and (len(words) > 1 or follows_person):
            spans.append(match.span())
    return spans

"""Frontmatter as people type it.

Strict YAML reads `title: Fix: foo` as an error, `no` as false and `fix #42` as "fix". Here a value on the key's own
line is text as written, and YAML reads only what is quoted or spread over lines.
"""

import json
import re
from contextlib import suppress
from typing import Any, NamedTuple

import yaml
from frontmatter.default_handlers import YAMLHandler

MAX_DEPTH = 16

_KEY = re.compile(r"""(?:"([^"]+)"|'([^']+)'|([^\s:#\-"'][^:]{0,100}?))[ \t]*[:：][ \t]*(.*)""")
_ITEM = re.compile(r"""\s*("(?:[^"\\]|\\.)*"|'(?:[^']|'')*'|[^,;，、]*)\s*(?:[,;，、]|$)""")
_PLAIN = re.compile(r"[^\W\d]([\w .,/()+=<>!?$%&*@^~`'…—–-]|:(?=\S)|(?<=\S)#)*(?<! )|\d{4}-\d\d-\d\dT[\d:]{8}Z")
_PLAIN_ITEM = re.compile(r"(?:[^\W\d]|\.(?=[a-z]{4}|env))[\w./+@-]*")
_RESERVED = frozenset(("true", "false", "null", "yes", "no", "on", "off", "y", "n", "nan", "infinity"))


class Field(NamedTuple):
    line: int  # in the file
    text: str  # as written after the key
    value: Any  # text, or the list or mapping that a block spells


class Header(NamedTuple):
    fields: dict[str, Field]
    problem: str


class TextHandler(YAMLHandler):
    FM_BOUNDARY = re.compile(r"^[ \t]?-{3,}[ \t]*$", re.MULTILINE)

    def read(self, fm: str, first_line: int) -> Header:
        entries: list[tuple[int, str, list[str]]] = []
        problem = ""
        lines = fm.split("\n")
        margin = min((len(line) - len(line.lstrip()) for line in lines if line.strip()), default=0)
        for number, line in enumerate((line[margin:].rstrip() for line in lines), first_line):
            if key := _KEY.fullmatch(line):
                entries.append((number, key[1] or key[2] or key[3], [key[4].strip()]))
            elif entries and line[:1] in ("", " ", "\t", "-", "*", "]", "}"):
                entries[-1][2].append(line)
            elif line and not line.lstrip().startswith("#"):
                problem = problem or f"line {number}: expected `key: value`"
        found = {}
        for number, name, (text, *more) in entries:
            try:
                found[name] = Field(number, text, _block(text, more) if any(more) else unquote(text))
            except ValueError as error:
                problem = problem or f"line {number}: `{name}` {error}"
        return Header(found, problem)

    def export(self, metadata: dict[str, object], **kwargs: object) -> str:
        return "\n".join(f"{_spell(name)}: {_spell(value)}" for name, value in metadata.items())


def unquote(text: str) -> str:
    if len(text) > 1 and text[0] == text[-1] and text[0] in "\"'":
        with suppress(ValueError):
            return str(json.loads(text))
        with suppress(yaml.YAMLError):
            if isinstance(value := yaml.load(text, yaml.BaseLoader), str):
                return value
    return text


def items(text: str) -> list[str]:
    """Return the items of `[a, b]` or `a, b`."""
    if text.startswith("[") and not text.startswith("[["):
        text = text[1:].rpartition("]")[0] if "]" in text else text[1:]
    return [item for match in _ITEM.finditer(text) if (item := unquote(match[1].strip()))]


def _block(first: str, more: list[str]) -> Any:
    lines = [line.strip() for line in more if line.strip() and not line.lstrip().startswith("#")]
    if not first and all(re.match(r"[-*](?!\s+\w+: )", line) for line in lines):
        return [unquote(line[1:].strip()) for line in lines]
    if first and first[0] not in "\"'[{|>&":
        return " ".join([first, *lines])
    text = "\n".join([f"value: {first}", *more]).expandtabs(2)
    try:
        depth = 0
        for event in yaml.parse(text, yaml.BaseLoader):
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            if isinstance(event, yaml.AliasEvent):
                raise ValueError("uses a YAML alias; write the value out")
            if depth > MAX_DEPTH:
                raise ValueError(f"is nested more than {MAX_DEPTH} deep")
        return yaml.load(text, yaml.BaseLoader)["value"]
    except yaml.YAMLError as error:
        raise ValueError(f"is not valid YAML: {getattr(error, 'problem', 'unreadable text')}") from None


def _spell(value: object, plain: re.Pattern[str] = _PLAIN) -> str:
    """Valid YAML that any other reader takes for the same value."""
    if isinstance(value, tuple):
        return f"[{', '.join(_spell(item, _PLAIN_ITEM) for item in value)}]"
    if isinstance(value, str) and plain.fullmatch(value) and value.lower() not in _RESERVED:
        return value
    text = json.dumps(value, ensure_ascii=False)
    return re.sub("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]", lambda found: f"\\u{ord(found[0]):04x}", text)

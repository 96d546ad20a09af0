"""Parses a shell script into its simple commands, with tree-sitter's grammar for Bash.

Quotes, pipes and here-documents decide what a command does and what it reveals, so patterns would not do.
"""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from tree_sitter import Node, Parser

_MAX_PIPES = 1000  # The grammar takes quadratic time over a pipeline's length.
_COMMANDS = ("command", "declaration_command", "unset_command", "test_command")
_SUBSTITUTIONS = ("command_substitution", "process_substitution")
_REDIRECTS = ("file_redirect", "heredoc_redirect", "herestring_redirect")
# Programs that run the rest of their arguments as a command, each with those of its options that take a value.
_WRAPPERS = {
    "sudo": ("-u", "-g", "-p"),
    "env": ("-u", "-C"),
    "timeout": ("-s", "-k"),
    "nice": ("-n",),
    "xargs": ("-I", "-n", "-P", "-d"),
    "time": (),
    "nohup": (),
    "exec": (),
}


class Word(NamedTuple):
    """A word without its quotes, and where it lies in the script's UTF-8 bytes."""

    text: str
    start: int
    end: int


@dataclass
class Command:
    """One run of one program. Commands that feed each other, by a pipe or by `$(…)`, have the same `pipeline`."""

    pipeline: int
    is_fed: bool = False  # It comes after a `|`.
    is_nested: bool = False  # It is inside a substitution.
    words: list[Word] = field(default_factory=list)
    wrappers: list[Word] = field(default_factory=list)  # What comes before the program, such as `sudo -u app`.
    assignments: list[tuple[str, Word]] = field(default_factory=list)
    inputs: list[Word] = field(default_factory=list)  # Here-documents and here-strings.
    reads: list[str] = field(default_factory=list)  # The files after `<`.
    writes: list[str] = field(default_factory=list)  # The files after `>` and `>>`.

    @property
    def program(self) -> str:
        """The program's name without its folder. It is empty for a bare assignment."""
        if not self.words:
            return ""
        return re.split(r"[/\\]", self.words[0].text)[-1].removesuffix(".exe")

    @property
    def arguments(self) -> list[str]:
        return [word.text for word in self.words[1:]]


class Script(NamedTuple):
    commands: list[Command]
    is_valid: bool  # If not, `commands` holds those that could be made out.


@lru_cache(maxsize=512)
def parse(text: str) -> Script:
    """Return the script's commands in the order in which they are written. Callers must not change the result."""
    if text.count("|") > _MAX_PIPES:
        return Script(parse(text[:_MAX_PIPES]).commands, is_valid=False)
    root = _parser().parse(_encode(text)).root_node
    commands: list[Command] = []
    latest: dict[int, Command] = {}  # By depth of substitution. A redirection belongs to the latest command.
    after_pipe = False
    stack = [(root, 0, "")]
    while stack:
        node, depth, parent_type = stack.pop()
        is_bare_assignment = node.type == "variable_assignment" and parent_type not in _COMMANDS
        if node.type in _COMMANDS or is_bare_assignment:
            command = Command(len(commands), is_fed=after_pipe, is_nested=depth > 0)
            if 0 in latest and (after_pipe or depth > 0):
                command.pipeline = latest[0].pipeline
            _add_words(command, [node] if is_bare_assignment else node.children)
            commands.append(command)
            latest[depth] = command
            after_pipe = False
        elif node.type in _REDIRECTS and depth in latest:
            _add_redirect(latest[depth], node)
        elif node.type in ("|", "|&") and parent_type == "pipeline":
            after_pipe = True
        elif node.type in _SUBSTITUTIONS:
            depth += 1
        stack.extend((child, depth, node.type) for child in reversed(node.children))
    return Script(commands, is_valid=not root.has_error)


def replace(text: str, words: list[Word], replacement: str) -> str:
    """Return the script with `replacement` in place of each word. Neighbouring words share one replacement."""
    data = _encode(text)
    pieces: list[bytes] = []
    done = 0
    for word in sorted(words, key=lambda word: word.start):
        gap = data[done : word.start]
        if gap.strip(b" \t") or not pieces:
            pieces += [gap, replacement.encode()]
        if word.end > done:
            done = word.end
            if data[:done].endswith(b"\n"):  # A here-document's closing line must stay on a line of its own.
                done -= 1
    return b"".join([*pieces, data[done:]]).decode(errors="replace")


def _encode(text: str) -> bytes:
    return text.encode(errors="replace")


def _parser() -> Parser:
    """The grammar is loaded late, so that the plugin can redact prompts before its packages are installed."""
    import tree_sitter_bash
    from tree_sitter import Language, Parser

    return Parser(Language(tree_sitter_bash.language()))


def _add_words(command: Command, nodes: list[Node]) -> None:
    for node in nodes:
        if node.type == "variable_assignment":
            name, value = node.child_by_field_name("name"), node.child_by_field_name("value")
            if name and value:
                command.assignments.append((_word(name).text, _word(value)))
        elif node.type not in (*_REDIRECTS, "comment"):
            command.words.append(_word(node))
    while command.program in _WRAPPERS:
        length = _wrapper_length(command)
        if length >= len(command.words):
            break
        command.wrappers += command.words[:length]
        del command.words[:length]


def _wrapper_length(command: Command) -> int:
    """Count the words of a wrapper such as `timeout -k 5 60` or `env A=b`."""
    length = 1
    while length < len(command.words):
        text = command.words[length].text
        if text in _WRAPPERS[command.program]:
            length += 2
        elif re.match(r"-|\w+=|[\d.]+[smh]?$", text):
            length += 1
        else:
            break
    return length


def _add_redirect(command: Command, node: Node) -> None:
    if node.type == "herestring_redirect":
        command.inputs += [_word(child) for child in node.named_children]
    elif node.type == "heredoc_redirect":
        command.inputs += [_word(child) for child in node.children if child.type == "heredoc_body"]
    else:
        operator = next((child.type for child in node.children if not child.is_named), "")
        targets = [_word(child) for child in node.children_by_field_name("destination")]
        command.words += targets[1:]  # In `echo a > file b`, the grammar takes `b` for a second target.
        if targets and operator == "<":
            command.reads.append(targets[0].text)
        elif targets and not operator.endswith("&") and not targets[0].text.startswith("/dev/"):
            command.writes.append(targets[0].text)


def _word(node: Node) -> Word:
    parts = [node]
    if node.type == "command_name":
        parts = node.children
    if len(parts) == 1 and parts[0].type == "concatenation":
        parts = parts[0].children
    return Word("".join(map(_unquoted, parts)), node.start_byte, node.end_byte)


def _unquoted(node: Node) -> str:
    text = (node.text or b"").decode(errors="replace")
    if node.type == "raw_string":
        return text[1:-1]
    if node.type == "string":
        return re.sub(r'\\(["\\$`])', r"\1", text[1:-1])
    if node.type == "word":
        return re.sub(r"\\(\W)", r"\1", text)
    return text

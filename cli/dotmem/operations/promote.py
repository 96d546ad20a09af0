"""Promoting: a rule, a lesson or a handbook's line is added to one of the project's own instruction files.

Memory is left as it is. `recall.instructions` finds the words in the file, so each checkout gets its own answer.
"""

import codecs
import difflib
import json
import os
import posixpath
import re
import textwrap
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from markdown_it import MarkdownIt

from dotmem.agents import instruction_files
from dotmem.cache.sources.document_finder import Finder
from dotmem.errors import DotmemError, EncodingError, InputError
from dotmem.notes import format
from dotmem.notes.markdown import as_text, without_escapes
from dotmem.notes.note import CHAPTER, MAX_BYTES, Note, slug
from dotmem.notes.passage import Entry, Passage
from dotmem.notes.scope import Limits, scope_of
from dotmem.project.registry import STORE, Project
from dotmem.recall import instructions
from dotmem.recall.precedence import with_overruled
from dotmem.recall.workspace import Workspace
from dotmem.text import decode, printable

RULES_FOLDER = ".claude/rules"
_HEADING = "Further instructions"
_CODE_OR_IMPORT = re.compile(r"(?<!\\)(`+)(?!`).+?(?<!`)\1(?!`)|(?P<name>(?<!\w)@[^\s`]*[\w/])")


class Promotion(NamedTuple):
    root: Path
    path: str  # of the real file, from the project's top
    before: bytes
    added: bytes  # empty if the file has the words already
    cautions: list[str]  # what the user must agree to first

    @property
    def diff(self) -> list[str]:
        old, new = (decode(data).splitlines() for data in (self.before, self.before + self.added))
        return list(difflib.unified_diff(old, new, f"a/{self.path}", f"b/{self.path}", lineterm=""))


def plan(workspace: Workspace, name: str, target: str = "") -> Promotion:
    """Return what promoting would add, and where. `target` is a file or the folder of Claude Code's rules."""
    entry = _promotable(workspace, name)
    root = Path(workspace.project.here).resolve()
    limited_to = Limits.of(entry).paths if isinstance(entry, Note) else ()
    file = Path(target).absolute() if target else root / (RULES_FOLDER if limited_to else _main_file(root))
    globs = _globs(root, limited_to)
    if file.as_posix().endswith(f"/{RULES_FOLDER}"):
        file /= f"{slug(entry.title if isinstance(entry, Note) else entry.body, 40) or entry.id}.md"
        globs = globs or _globs(root, () if entry.type == "rule" else entry.files)
    path = _inside(root, file)
    before = (root / path).read_bytes() if (root / path).exists() else b""
    header = _header(path, before, globs) if f"/{RULES_FOLDER}/" in f"/{path}" else ""
    added = _addition(path, before, header, entry)
    return Promotion(root, path, before, added, _cautions(root, path, entry))


def carry_out(promotion: Promotion) -> None:
    """Append to the file, which keeps its other bytes, its mode and any links to it."""
    file = promotion.root / promotion.path
    if (file.read_bytes() if file.exists() else b"") != promotion.before:
        raise DotmemError(f"{promotion.path} was changed meanwhile, and is left as it is. Try again.")
    file.parent.mkdir(parents=True, exist_ok=True)
    with file.open("ab") as opened:
        opened.write(promotion.added)


def loaders(project: Project, path: str) -> list[str]:
    """Return the agents that load a file at the start, or with its paths."""
    found = Finder(project.checkout(), ()).instructions(()).get(path)
    return sorted(found.loaded_by) if found else []


def _promotable(workspace: Workspace, name: str) -> Entry:
    [entry] = with_overruled(workspace.library.of_rules, [workspace.resolve(name)])
    if entry.type not in ("rule", "lesson", CHAPTER):
        raise InputError(f"{entry.id} is a {entry.type}. Only a rule, a lesson or a handbook's line can be promoted.")
    if isinstance(entry, Passage) and not entry.is_line:
        raise InputError(f"{entry.path} is a whole chapter. Give the id of one of its lines.")
    if entry.superseded_by:
        raise InputError(f"{entry.id} is superseded by {entry.superseded_by}. Promote that instead.")
    if isinstance(entry, Note) and entry.problem:
        raise InputError(f"{entry.path} must be mended first: {entry.problem}.")
    if isinstance(entry, Note) and (Limits.of(entry).on_branch or Limits.of(entry).until):
        raise InputError(f"{entry.id} holds {Limits.of(entry).describe()}, and an instruction file has no such limits.")
    return entry


def _main_file(root: Path) -> str:
    return next(
        (name for name in ("AGENTS.md", "CLAUDE.md", ".claude/CLAUDE.md") if (root / name).exists()), "AGENTS.md"
    )


def _inside(root: Path, file: Path) -> str:
    """Return the path of the file that a target leads to, if that is a document of the project's."""
    real = Path(os.path.realpath(file))
    if not real.is_relative_to(root) or {".git", STORE}.intersection(map(str.lower, real.relative_to(root).parts)):
        raise InputError(f"{real} is not one of this project's own files. Nothing was changed.")
    is_document = real.suffix.lower() in (".md", ".mdc") or real.name in instruction_files.PATTERNS
    if real.is_dir() or not is_document:
        raise InputError(f"{real} is no instruction file. Name one such as AGENTS.md, or the folder {RULES_FOLDER}.")
    return real.relative_to(root).as_posix()


def _globs(root: Path, paths: Sequence[str]) -> list[str]:
    """Spell files, folders and bare names as Claude Code's `paths` takes them."""
    globs = []
    for path in paths:
        if (root / path).is_dir():
            globs.append(f"{path}/**")
        else:
            globs.append(path if "/" in path or (root / path).exists() else f"**/{path}")
    return globs


def _header(path: str, before: bytes, globs: list[str]) -> str:
    """Return the frontmatter for a new file of rules. One that exists must be for the same paths, or for all."""
    if before:
        held = Limits.of(format.read(before, path)._replace(type="rule")).paths
        if held and set(held) != set(globs):
            raise InputError(f"{path} is loaded only for {', '.join(held)}. Name another file, or {RULES_FOLDER}.")
        return ""
    listed = "".join(f"  - {json.dumps(glob, ensure_ascii=False)}\n" for glob in globs)
    return f"---\npaths:\n{listed}---\n" if globs else ""


def _addition(path: str, before: bytes, header: str, entry: Entry) -> bytes:
    """Return the bytes that add a list item to a file, in its own encoding and line ends."""
    try:
        text = decode(before, "strict")
    except EncodingError as error:
        raise InputError(f"{path} is left as it is: {error}.") from None
    if instructions.is_stated_in(text, entry):
        return b""
    rows = printable(text).split("\n")
    heading = _own_heading(text)
    last_item = "".join(instructions.items_in(text)[-1:])
    ends_in_list = last_item.startswith(("- ", "* ", "+ ")) and printable(text).rstrip().endswith(last_item)
    joins_list = ends_in_list and not heading
    added = f"{heading}{last_item[0] if joins_list else '-'} {_item(entry)}"
    if not joins_list and "".join(rows[-2:] if text.endswith("\n") else rows[-1:]).strip():
        added = f"\n{added}"
    added = f"\n{added}" if rows[-1] else f"{header}{added}\n"
    if not instructions.is_stated_in(text + added, entry) or len(re.findall(r"(?m)^ {0,3}```", text)) % 2:
        raise InputError(f"{path} ends inside a comment or a block of code. Close that first.")
    encodings = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}
    return added.replace("\n", "\r\n" if "\r\n" in text else "\n").encode(encodings.get(before[:2], "utf-8"))


def _own_heading(text: str) -> str:
    """Return a heading for the item if the file ends under another, such as "Never do these", or under a lead-in."""
    tokens = MarkdownIt().parse(re.sub(r"(?s)\A---\s*\n.*?\n---", "", printable(text)))
    headings = [(token.tag, tokens[at + 1].content) for at, token in enumerate(tokens) if token.type == "heading_open"]
    if headings and headings[-1][1] == _HEADING:
        return ""
    has_only_a_title = [tag for tag, _ in headings] in ([], ["h1"])
    if has_only_a_title and not any(token.content.endswith((":", "：")) for token in tokens):
        return ""
    is_at_top_level = [tag for tag, _ in headings].count("h1") > 1
    return f"{'#' if is_at_top_level else '##'} {_HEADING}\n\n"


def _item(entry: Entry) -> str:
    """Return the item's markdown. Code blocks and lists keep their layout, and anything else becomes one line."""
    block = instructions.block_of(entry)
    if not block:
        return re.sub(r"^(?=[#>+~-])", r"\\", _without_imports(as_text(instructions.words_of(entry), MAX_BYTES)))
    rows = block.split("\n")
    code = {at for token in MarkdownIt().parse(block) if token.type == "fence" for at in range(*token.map or ())}
    rows = [row if at in code else _without_imports(row.replace("<!--", "\\<!--")) for at, row in enumerate(rows)]
    return textwrap.indent("\n".join(rows), "  ").lstrip()


def _without_imports(text: str) -> str:
    """Put each `@name` in code, since agents would otherwise load the file of that name."""
    return _CODE_OR_IMPORT.sub(lambda found: f"`{without_escapes(found[0])}`" if found["name"] else found[0], text)


def _cautions(root: Path, path: str, entry: Entry) -> list[str]:
    cautions = []
    if isinstance(entry, Note) and entry.origin and posixpath.basename(path) not in instruction_files.LOCAL:
        cautions.append(f"{entry.id} is {scope_of(entry)}, and everyone who has the project can read {path}.")
    if not (root / path).exists():
        for agent, passed_over in instruction_files.displaced_by(str(root), path):
            cautions.append(f"Once {path} exists, {agent} no longer loads {passed_over}.")
    return cautions

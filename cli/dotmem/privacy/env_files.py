"""The values in a project's own `.env` files. They are read when they are needed, and held only in memory."""

import os
import re
from collections import deque
from collections.abc import Callable, Iterator, Sequence

from dotmem.privacy import passwords
from dotmem.privacy.values import REDACTED, Span, is_placeholder, is_random, is_setting, is_word

KIND = "value from a .env file"
# Hooks look at notes that changed, and cannot wait for a walk of a large tree. Both walks go breadth first.
_QUICK_FOLDERS = 300
_THOROUGH_FOLDERS = 20_000
_MAX_BYTES = 200_000
_SKIPPED_FOLDERS = ("node_modules", "venv", "site-packages", "__pycache__", "vendor", "target", "dist", "build")
_HIDDEN_FOLDERS_READ = (".devcontainer", ".docker", ".config", ".envs", ".vercel", ".vscode")

_ENV_FILE = r"\.env(?:rc)?(?:[._-].*)?|.+\.env(?:\.\w+)?|\.dev\.vars|\.flaskenv"  # .env.local, prod.env
_EXAMPLE_FILE = r"(?:^|[._-])(?:example|sample|template|tmpl|tpl|dist|schema)(?:\.\w+)?$"  # .env.example
_CODE_FILE = r"\.(?:md|py|[cm]?[jt]s|swp|gpg|enc)$"
# DB_PASSWORD and STRIPE_KEY, but not TOKEN_TTL.
_SECRET_NAME = r"(?:PASS(?:WORD|WD|PHRASE|CODE)?|PWD?|SECRET|TOKEN|KEY|SALT|PEPPER|CREDENTIALS?|PIN)(?:_?\d+|_BASE)?$"
# LOG_LEVEL and DB_NAME, whose values are the everyday words of a project.
_SETTING_NAME = (
    r"(?:^|_)(?:ENV|ENVIRONMENT|MODE|LEVEL|LOG|DEBUG|REGION|MODEL|NAME|TITLE|DB|DATABASE|SCHEMA|PORT|TZ|TIMEZONE|LANG"
    r"|LOCALE|VERSION|DIR|PATH|FILE|MODULE|APP|DRIVER|PROVIDER|BACKEND|ENGINE|FORMAT|TYPE|OPTIONS|BRANCH|QUEUE|PREFIX"
    r"|ALGORITHM|TIMEOUT|TTL|SIZE|LIMIT|MS|SECONDS|IMAGE|TAG)$"
)
# What people put where a development machine needs no real secret, and the words of a note's own header.
_STAND_IN = (
    r"(?i)postgres|mysql|redis|admin|guest|testing|example|dummy|insecure|unused|change[_-]?me|development|local"
    r"|session|title|created|updated|author|agent|branch|commit|files|digest|lesson|decision|feature|change|summary"
)


class EnvValues:
    """Finds the values of `.env` files in a text.

    `find_folders` returns the folders to search, with their subfolders. It is called at the first use.
    """

    def __init__(self, find_folders: Callable[[], Sequence[str]]) -> None:
        self._find_folders = find_folders
        self._loaded: dict[bool, list[str]] = {}

    def find(self, text: str, *, thorough: bool) -> Iterator[Span]:
        """Yield the values in `text`. Unless `thorough`, yield only those that are secret by name or by shape."""
        for value in self._values(thorough):
            for start, end in _occurrences(text, value):
                yield start, end, KIND

    def is_in(self, text: str) -> bool:
        return any(self.find(text, thorough=True))

    def _values(self, thorough: bool) -> list[str]:
        if thorough not in self._loaded:
            limit = _THOROUGH_FOLDERS if thorough else _QUICK_FOLDERS
            self._loaded[thorough] = _load(_env_files(self._find_folders(), limit), only_sure=not thorough)
        return self._loaded[thorough]


def _env_files(roots: Sequence[str], limit: int) -> list[str]:
    files = []
    queue = deque(roots)
    seen: set[str] = set()
    while queue and len(seen) < limit:
        folder = queue.popleft()
        if folder in seen:
            continue
        seen.add(folder)
        try:
            for entry in list(os.scandir(folder)):
                name = entry.name.lower()
                if entry.is_dir(follow_symlinks=False):
                    if name in _HIDDEN_FOLDERS_READ or not (name.startswith(".") or name in _SKIPPED_FOLDERS):
                        queue.append(entry.path)
                elif ("env" in name or "vars" in name) and _is_env_file(entry.path):
                    files.append(entry.path)
        except OSError:
            continue
    return files


def _is_env_file(path: str) -> bool:
    name = os.path.basename(path).lower()
    if not re.fullmatch(_ENV_FILE, name) or re.search(_CODE_FILE, name):
        return False
    return os.path.isfile(path)  # Password managers offer `.env` as a named pipe, which would block.


def _read(path: str) -> list[tuple[str, str]]:
    """Return a file's names and values, with those that are commented out."""
    from io import StringIO

    from dotenv.parser import parse_stream

    from dotmem.text import decode

    try:
        with open(path, "rb") as file:
            data = file.read(_MAX_BYTES)
    except OSError:
        return []
    text = re.sub(r"(?m)^#+ ?(?=[A-Z][A-Z\d_]*=)", "", decode(data))
    pairs = []
    for binding in parse_stream(StringIO(text)):
        if binding.key and binding.value:
            pairs.append((binding.key.upper(), binding.value.strip()))
        elif binding.error:  # Other programs accept more, such as a quote that is never closed.
            loose = re.findall(r"(?m)^(\w+)=(.+)", binding.original.string)
            pairs += [(name.upper(), value.strip("\"' \r")) for name, value in loose]
    return pairs


def _load(files: list[str], *, only_sure: bool) -> list[str]:
    examples = [path for path in files if re.search(_EXAMPLE_FILE, os.path.basename(path).lower())]
    pairs = [pair for path in files if path not in examples for pair in _read(path)]
    if not pairs:
        return []
    public = {value for path in examples for _, value in _read(path) if not is_random(value)}
    # With `DB_USER=shop` and `DB_PASSWORD=shop`, removing the word would spoil the notes and give it away.
    public.update(value for name, value in pairs if value.isalpha() and re.search(r"(?:USER|NAME|DB)$", name))
    values: set[str] = set()
    for name, value in [*pairs, *_parts(pairs)]:
        if value in public or value in REDACTED or _is_harmless(name, value):
            continue
        if not only_sure or passwords.looks_like_one(value) or _is_named_secret(name, value):
            values.update(_spellings(value))
    return sorted(values)


def _parts(pairs: list[tuple[str, str]]) -> Iterator[tuple[str, str]]:
    """Yield the pieces of values that turn up alone: a URL's password, a key's lines, the items of a list."""
    from urllib.parse import unquote

    for _, value in pairs:
        if in_url := re.search(r"://[^:/@\s]*:(\S+)@", value):
            yield "PASSWORD", in_url[1]
            yield "PASSWORD", unquote(in_url[1])
        for piece in re.split(r"""[\s,;:=&?"'{}]+""", value):
            if piece != value and passwords.looks_like_one(piece):
                yield "KEY", piece


def _is_named_secret(name: str, value: str) -> bool:
    """Return whether the name is that of a secret. A short word does not count, as a note may well use it."""
    is_plain_word = value.isalpha() and len(value) < 12
    return bool(re.search(_SECRET_NAME, name)) and "PUBLI" not in name and not is_plain_word


def _is_harmless(name: str, value: str) -> bool:
    if len(value) < 5:
        return True
    if passwords.looks_like_one(value):
        return False
    if is_placeholder(value) or re.fullmatch(_STAND_IN, value) or value.upper() in name:
        return True
    if re.search(_SECRET_NAME, name):
        return is_setting(value) and not value[0].isalpha()  # a path or a small number
    if is_setting(value):
        return True
    is_plain_word = value.isalpha() and is_word(value) and len(value) < 14
    return is_plain_word or (value.isdigit() and len(value) < 8) or bool(re.search(_SETTING_NAME, name))


def _spellings(value: str) -> set[str]:
    """Return the value as it is, and as it appears in a URL, in a quoted string and in base64."""
    from binascii import b2a_base64
    from urllib.parse import quote

    if len(value) < 8:
        return {value}
    escaped = value.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n")
    encoded = b2a_base64(value.encode(errors="replace"), newline=False).decode()
    return {value, quote(value, safe="", errors="replace"), escaped, encoded}


def _occurrences(text: str, value: str) -> Iterator[tuple[int, int]]:
    start = text.find(value)
    while start >= 0:
        end = start + len(value)
        neighbours = text[start - 1 : start] + text[end : end + 1]
        is_in_word = (len(value) < 8 or value.isalpha()) and re.search("[A-Za-z0-9]", neighbours)
        if not is_in_word:
            yield start, end
        start = text.find(value, end)
    # Test runners shorten a long value to its two ends: 'Tr0ub4dor-ho...ery-staple'.
    if "..." in text and len(value) > 12 and "://" not in value and not is_word(value[:6] + value[-6:]):
        for match in re.finditer(r"""(?<![^\s'"=])([^\s'"=]{6,100}?)\.\.\.([^\s'"]{0,100})""", text):
            if value.startswith(match[1]) and value.endswith(match[2]):
                yield match.span()

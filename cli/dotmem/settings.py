"""Settings: defaults, then `config.toml`, then its section for the project, then `DOTMEM_<NAME>`.

Every hook reads them, so they are checked by hand and not by pydantic.
"""

from __future__ import annotations

import os

from dotmem import folders, paths
from dotmem.errors import InputError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


Value = str | int | bool | tuple[str, ...]


class Settings:
    observer: str = "auto"
    model: str = ""
    base_url: str = ""
    claude_command: str = "claude"
    codex_command: str = "codex"
    gemini_command: str = "gemini"
    model_timeout: int = 120
    daily_tokens: int = 200_000
    guidance: str = ""
    embedding_model: str = "minishlab/potion-base-8M"
    context_tokens: int = 2000
    context_types: tuple[str, ...] = ()
    just_in_time: bool = True
    notices: bool = True
    conversations: bool = True
    conversation_days: int = 0
    history_commits: int = 10_000
    documents: tuple[str, ...] = ()
    summarize_after_days: int = 30
    distill_after_days: int = 180
    auto_age: bool = True
    auto_reflect: bool = True
    auto_sync: bool = False
    auto_init: bool = False
    read_only: bool = False
    my_emails: tuple[str, ...] = ()
    mcp_projects: tuple[str, ...] = ()
    secret_patterns: tuple[str, ...] = ()
    secret_files: tuple[str, ...] = ()

    def __init__(self, **values: Value) -> None:
        for name, value in values.items():
            setattr(self, name, parse(name, value))

    def may_use_model(self) -> bool:
        return self.observer not in ("rules", "off")


HELP = {
    "observer": "Who writes the notes: auto, claude, codex, gemini, api, openai, rules, or off to only recall",
    "model": "The observer's model, or with `auto` Claude's; empty for a small one of the vendor's",
    "base_url": "Where `api` or `openai` sends its requests; empty for the vendor's own address",
    "claude_command": "The Claude Code program that `claude` runs",
    "codex_command": "The Codex program that `codex` runs",
    "gemini_command": "The Gemini CLI program that `gemini` runs",
    "model_timeout": "Seconds to wait for a model before `rules` writes in its place",
    "daily_tokens": "Model tokens a day over all projects; upkeep gets a quarter at most",
    "guidance": "What a model should note in this project, and what it should leave out, in your own words",
    "embedding_model": "A model2vec model: a hub name, a folder, or none for keywords only",
    "context_tokens": "The most that a session is told at its start",
    "context_types": "The note types that a session is told of at its start, besides rules; empty for the usual",
    "just_in_time": "Recall at prompts, at failed commands and on first touching a file",
    "notices": "Show you, in one line, what was loaded, recalled and saved",
    "conversations": "Keep what was said in each session, privately, and search it",
    "conversation_days": "Age at which conversations are erased for good; 0 keeps them",
    "history_commits": "How many of the project's newest commits are searched and recalled; 0 for none",
    "documents": "More files, folders or globs that record decisions, besides ADRs and instruction files",
    "summarize_after_days": "Age at which notes are rewritten into summaries, and conversations leave their folder",
    "distill_after_days": "Age at which a month's summary is cut down into its quarter's",
    "auto_age": "Age notes in the background, at most daily",
    "auto_reflect": "Look for lessons after the agent commits",
    "auto_sync": "Sync with the remote in the background",
    "auto_init": "Give every git project a memory on first use",
    "read_only": "Recall only: capture nothing, refuse to save, and never push",
    "my_emails": "Your other e-mail addresses, so that notes written under them count as yours",
    "mcp_projects": "The folders of other projects whose memory an agent may read over MCP",
    "secret_patterns": "More regular expressions whose matches are secrets",
    "secret_files": "More file name patterns whose contents are never kept",
}
CHOICES = {"observer": ("auto", "claude", "codex", "gemini", "api", "openai", "rules", "off")}
_TRUTH = {"true": True, "yes": True, "on": True, "1": True, "false": False, "no": False, "off": False, "0": False}


def config_path() -> str:
    return os.path.join(folders.config_dir(), "config.toml")


def canonical(name: str) -> str:
    """Return the setting that `name` spells, or an error that names the nearest one."""
    if (known := name.strip().lower().replace("-", "_")) in HELP:
        return known
    import difflib

    raise InputError(f"There is no setting `{name}`. Did you mean `{difflib.get_close_matches(known, HELP, 1, 0)[0]}`?")


def mistyped_variables() -> list[str]:
    """Return a line for each `DOTMEM_*` variable that is nearly a setting. Others may be someone else's."""
    names = [name.removeprefix("DOTMEM_").lower() for name in os.environ if name.startswith("DOTMEM_")]
    if not (unknown := [name for name in names if name not in HELP]):
        return []
    import difflib

    return [
        f"DOTMEM_{name.upper()} is no setting. Did you mean DOTMEM_{nearest.upper()}?"
        for name in unknown
        for nearest in difflib.get_close_matches(name, HELP, 1, 0.8)
    ]


def parse(name: str, given: object) -> Value:
    """Return a setting's value from TOML, the environment or the command line."""
    default, text = getattr(Settings, name), str(given).strip()
    if isinstance(given, list | tuple) and not isinstance(default, tuple):
        raise InputError(f"`{name}` takes one value, not a list. Put quotes around a value that has spaces.")
    if isinstance(default, bool):
        if text.lower() not in _TRUTH:
            raise InputError(f"`{name}` must be true or false, not `{text}`.")
        return _TRUTH[text.lower()]
    if isinstance(default, int):
        first, *groups = text.replace("_", ",").replace(" ", ",").split(",")
        digits = first + "".join(groups)
        if not (digits.isdecimal() and len(digits) <= 12 and all(len(group) == 3 for group in groups)):
            raise InputError(f"`{name}` must be a whole number, not `{text}`.")
        return int(digits)
    if isinstance(default, tuple):
        return _parse_list(name, given)
    if name in CHOICES:
        if text.lower() not in CHOICES[name]:
            raise InputError(f"`{name}` must be one of {', '.join(CHOICES[name])}, not `{text}`.")
        return text.lower()
    return text


def to_text(value: Value) -> str:
    """Return a value as a person would type it."""
    if isinstance(value, tuple):
        return ", ".join(value)
    return str(value).lower() if isinstance(value, bool) else str(value)


def _parse_list(name: str, given: object) -> tuple[str, ...]:
    patterns = name == "secret_patterns"
    if not isinstance(given, list | tuple):
        given = str(given).split("\n" if patterns else ",")  # a comma is part of a regular expression
    items = tuple(text for item in given if (text := str(item).strip()))
    for item in items if name == "mcp_projects" else ():
        if not os.path.isabs(os.path.expanduser(item)):  # it would mean another folder in each project
            raise InputError(f"`{name}` holds `{item}`, which is not a full path. Begin it with / or ~.")
    for item in items if patterns else ():
        import re

        try:
            re.compile(item)
        except re.error as error:
            raise InputError(f"`{name}` holds `{item}`, which is not a regular expression: {error}.") from None
    return items


def read_config_text() -> str:
    import json

    with open(config_path(), "rb") as file:
        data = file.read()
    try:  # Not `text.decode`: the plugin's hooks read the settings before any package is installed.
        return data.decode(json.detect_encoding(data))
    except UnicodeDecodeError:
        raise InputError(f"{config_path()} is not UTF-8. Save it as UTF-8.") from None


def _read_config() -> dict[str, Any]:
    """Return the parsed file, kept as JSON until it changes: a TOML parser takes a hook too long to import."""
    try:
        status = os.stat(config_path())
    except FileNotFoundError:
        return {}
    stamp = [config_path(), status.st_mtime_ns, status.st_ctime_ns, status.st_size]
    copy = paths.parsed_settings()
    if (state := folders.read_state(copy)).get("stamp") != stamp:
        import contextlib
        import tomllib

        try:
            state = {"stamp": stamp, "table": tomllib.loads(read_config_text())}
        except tomllib.TOMLDecodeError as error:
            raise InputError(f"{config_path()} is not valid TOML: {error}. Correct that line.") from None
        with contextlib.suppress(OSError, TypeError):
            folders.write_state(copy, state)
    return dict(state["table"])


def load(project_key: str = "") -> Settings:
    """Return the settings for a project.

    Sections go by a project's key and not by its path, so that they hold after the folder is renamed.
    """
    table = _read_config()
    try:
        sections = table.pop("projects", {})
        if not isinstance(sections, dict) or not isinstance(section := sections.get(project_key, {}), dict):
            raise InputError("`projects` must hold one table a project.")
        settings = Settings(**{canonical(name): value for name, value in {**table, **section}.items()})
    except InputError as error:
        raise InputError(f"{config_path()}: {error}") from None
    for name in HELP:
        if (value := os.environ.get(f"DOTMEM_{name.upper()}")) is not None:
            setattr(settings, name, parse(name, value))
    if settings.read_only:
        settings.observer, settings.auto_age, settings.auto_reflect = "off", False, False
    return settings

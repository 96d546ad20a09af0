"""The back end that asks the user's own Codex, through `codex exec`, with no tools and no hooks."""

import json
import os
import re
import tempfile
import tomllib
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import tomlkit

from dotmem import folders, processes, text
from dotmem.llm import backend, process
from dotmem.llm.backend import Reply
from dotmem.llm.errors import LoginError, ModelError
from dotmem.llm.route import host
from dotmem.settings import Settings

_OLDEST = (0, 177, 0)
_FLAGS = ("--ephemeral", "--skip-git-repo-check", "--ignore-user-config", "--ignore-rules", "-s", "read-only", "--json")
_OPTIONS = {
    "approval_policy": "never",
    "web_search": "disabled",
    "project_doc_max_bytes": 0,
    "include_permissions_instructions": False,
    "include_environment_context": False,
    "skills.include_instructions": False,
    "tools.experimental_request_user_input.enabled": False,
    "model_reasoning_effort": "low",
}
# Codex takes some of a model's tools from its catalog, whatever the features are.
_NO_TOOLS: dict[str, Any] = {
    "apply_patch_tool_type": None,
    "supports_search_tool": False,
    "tool_mode": None,
    "multi_agent_version": None,
    "experimental_supported_tools": [],
    "shell_type": "disabled",
}
_KEPT_FEATURES = ("system_proxy_fallback",)
_ADDRESSES = ("openai_base_url", "chatgpt_base_url")
# The user's settings are left out, for they hold MCP servers. These are given again.
_KEPT_SETTINGS = (*_ADDRESSES, "cli_auth_credentials_store", "analytics", "model_provider")
_SMALL_MODELS = ("mini", "luna")


def _read(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(text.decode(path.read_bytes())) if path.exists() else {}
    except tomllib.TOMLDecodeError:
        raise ModelError(f"{path} is not valid TOML") from None


class Codex:
    def __init__(self, settings: Settings, model: str) -> None:
        self._settings = settings
        self._model = model
        self._config = _read(Path(folders.agent_home("codex"), "config.toml"))
        self._config |= self._config.get("profiles", {}).get(self._config.get("profile"), {})
        self.provider = str(self._config.get("model_provider", "openai"))
        self._table: dict[str, Any] = self._config.get("model_providers", {}).get(self.provider, {})

    def check_profiles(self) -> None:
        """Raise ModelError if a profile gives this provider another address or key.

        A session records its provider and not its profile, so nothing tells whether it used that one.
        """
        profiles = dict(self._config.get("profiles", {}))
        profiles |= {file.name: _read(file) for file in Path(folders.agent_home("codex")).glob("*.config.toml")}
        for name, profile in profiles.items():
            if profile.get("model_provider", self.provider) != self.provider:
                continue
            table = profile.get("model_providers", {}).get(self.provider, {})
            is_moved = any(profile.get(key, self._config.get(key)) != self._config.get(key) for key in _ADDRESSES)
            if is_moved or self._table | table != self._table:
                raise ModelError(f"a session may have used the Codex profile {name}, which has another endpoint")

    def describe(self) -> str:
        url = self._table.get("base_url") or self._config.get("openai_base_url")
        if url:
            return f"your Codex provider at {host(url)}"
        return "your Codex login" if self.provider == "openai" else f"your Codex provider {self.provider}"

    def check(self) -> None:
        status = [*self._program(), "login", "status"]
        key = self._table.get("env_key")
        if key and not os.environ.get(key):
            raise ModelError(f"codex's provider needs {key}")
        needs_login = self.provider == "openai" and not os.environ.get("CODEX_API_KEY")
        if needs_login and process.run(status, processes.environment(), process.STATUS_SECONDS).returncode:
            raise LoginError("codex is not logged in")

    def send(self, system: str, prompt: str, schema: dict[str, Any]) -> Reply:
        environment = processes.environment()
        with tempfile.TemporaryDirectory(prefix="dotmem-", ignore_cleanup_errors=True) as folder:
            instructions, catalog, shape = (Path(folder, name) for name in ("system.md", "models.json", "schema.json"))
            instructions.write_text(system, encoding="utf-8")
            catalog.write_text(json.dumps({"models": [self._entry]}))
            shape.write_text(json.dumps(backend.strict(schema)))
            options = _OPTIONS | self._route(environment)
            options |= {"model_instructions_file": str(instructions), "model_catalog_json": str(catalog)}
            command = [*self._program(), "exec", *_FLAGS, "-m", self._entry["slug"], "--output-schema", str(shape)]
            for name, value in options.items():
                command += ["-c", f"{name}={_inline(value)}"]
            for feature in self._features:
                command += ["--disable", feature]
            # `$name` would bring in one of the user's skills.
            done = process.run([*command, "-"], environment, self._settings.model_timeout, prompt.replace("$", "＄"))
        reply = read_events(done.stdout, done.returncode)
        return reply._replace(json=reply.json.replace("＄", "$"))

    def _route(self, environment: dict[str, str]) -> dict[str, Any]:
        """Return the settings that choose the account. Secrets go to `environment`, as anyone can read arguments."""
        options = {name: self._config[name] for name in _KEPT_SETTINGS if name in self._config}
        if not self._table:
            return options
        table = dict(self._table)
        if token := table.pop("experimental_bearer_token", ""):
            environment[table.setdefault("env_key", "DOTMEM_CODEX_TOKEN")] = token
        for number, (header, value) in enumerate(table.pop("http_headers", {}).items()):
            environment[f"DOTMEM_CODEX_HEADER_{number}"] = value
            table["env_http_headers"] = {header: f"DOTMEM_CODEX_HEADER_{number}", **table.get("env_http_headers", {})}
        return options | {"model_providers": {self.provider: table}}

    @cached_property
    def _entry(self) -> dict[str, Any]:
        """The model's entry in Codex's catalog, without tools. Only OpenAI is sure to serve a small model."""
        try:
            catalog = json.loads(self._ask("debug", "models", "--bundled"))["models"]
            listed = [entry["slug"] for entry in catalog if entry["visibility"] == "list"]
        except (LookupError, TypeError, ValueError):
            raise ModelError("codex's list of models cannot be read, so its tools cannot be turned off") from None
        small = [slug for slug in listed if slug.endswith(_SMALL_MODELS) and self.provider == "openai"]
        name = self._model or next(iter(small), "") or self._config.get("model") or listed[0]
        known = [entry for entry in catalog if entry["slug"] == name]
        entry: dict[str, Any] = known[0] if known else {**catalog[-1], "slug": name}
        return entry | _NO_TOOLS

    @cached_property
    def _features(self) -> list[str]:
        """All the features that are on by default, so that a tool of a later version is off too."""
        rows = [line.split() for line in self._ask("features", "list").splitlines() if line.strip()]
        features = [row[0] for row in rows if row[-1] == "true" and "removed" not in row]
        if "shell_tool" not in features:
            raise ModelError("codex's list of features cannot be read, so its tools cannot be turned off")
        return [name for name in features if name not in _KEPT_FEATURES]

    def _ask(self, *arguments: str) -> str:
        """Return what Codex prints when it has none of the user's settings."""
        with tempfile.TemporaryDirectory(prefix="dotmem-", ignore_cleanup_errors=True) as home:
            environment = processes.environment() | {"CODEX_HOME": home}
            return text.decode(process.run([*self._program(), *arguments], environment, process.STATUS_SECONDS).stdout)

    def _program(self) -> list[str]:
        return process.command_of("codex", self._settings.codex_command, _OLDEST)


def _inline(value: object) -> str:
    """Return a value as one line of TOML."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{json.dumps(key)} = {_inline(each)}" for key, each in value.items()) + "}"
    return str(tomlkit.item(value).as_string())


def read_events(output: bytes, code: int) -> Reply:
    """Return the answer in the events that `codex exec` printed, or raise ModelError."""
    answer = ""
    for line in output.splitlines():
        event = {}
        with suppress(ValueError):
            event = json.loads(line)
        if event.get("item", {}).get("type") == "agent_message":
            answer = event["item"]["text"]
        elif event.get("type") == "turn.completed":
            return Reply(answer, sum(event["usage"].get(name, 0) for name in ("input_tokens", "output_tokens")))
        elif event.get("type") == "turn.failed":
            raise _failure(str(event.get("error")))
    raise ModelError(f"codex exited with code {code} and no result; it may need updating")


def _failure(message: str) -> ModelError:
    if "usage limit" in message:
        return backend.status_error(429)
    if "context window" in message:
        return ModelError(backend.TOO_LONG)
    status = re.search(r"status:? (\d{3})", message)
    return backend.status_error(int(status[1])) if status else ModelError("codex got no usable answer from the service")

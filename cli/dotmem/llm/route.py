"""A route: the endpoint that Claude Code sends its requests to, and the account that it uses there.

Hooks import this module, so it keeps to the standard library's quickest parts.
"""

from __future__ import annotations

import os
from hashlib import blake2b

from dotmem import folders, quickjson
from dotmem.events.payload import table

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


KEY = "ANTHROPIC_API_KEY"
TOKEN = "ANTHROPIC_AUTH_TOKEN"
BASE_URL = "ANTHROPIC_BASE_URL"
HELPER = "apiKeyHelper"
_PROVIDERS = ("Bedrock", "Vertex", "Foundry")
_PREFIXES = (
    *("ANTHROPIC_", "CLAUDE_CODE_USE_", "CLAUDE_CODE_OAUTH_", "CLAUDE_CODE_API_KEY_FILE", "CLAUDE_CODE_CLIENT_"),
    *("HTTP_PROXY", "HTTPS_PROXY"),
)
_CLOUD_PREFIXES = ("AWS_", "AZURE_", "GOOGLE_", "GCLOUD_", "CLOUD_ML_", "CLOUDSDK_", "VERTEX_")
_COMMANDS = (HELPER, "awsAuthRefresh", "awsCredentialExport", "gcpAuthRefresh")  # settings that fetch a credential


class Route:
    """The route of a Claude Code that is started in `folder` with this process's environment.

    As in Claude Code, the `env` of the user's settings overrides the environment, and the project's overrides both.
    With no folder, no project's settings count.
    """

    def __init__(self, folder: str = "") -> None:
        self.folder = folder
        self.config_dir = os.path.realpath(folders.agent_home("claude-code"))
        self.state = folders.read_state(folders.claude_state_file())
        user = folders.read_state(os.path.join(self.config_dir, "settings.json"))
        project = project_settings(folder) if folder else []
        self.environment = {**os.environ, **variables_of(self.state), **variables_of(user)}
        given = {name: value for layer in project for name, value in variables_of(layer).items()}
        cloud = uses_cloud(self.environment | given)
        self.from_project = {name: value for name, value in given.items() if bears_on_route(name, cloud)}
        self.environment |= self.from_project
        self.commands = commands_of([user, *project])
        self.needs_project = bool(self.from_project or commands_of(project))
        self.declined_key = False

    def variables(self) -> dict[str, str]:
        """Return the variables that choose the endpoint or the account."""
        cloud = uses_cloud(self.environment)
        return {name: value for name, value in self.environment.items() if value and bears_on_route(name, cloud)}

    def provider(self) -> str:
        """Return the name of the cloud provider in use, or nothing."""
        for name in _PROVIDERS:
            if _is_true(self.environment.get(f"CLAUDE_CODE_USE_{name.upper()}", "")):
                return name
        return ""

    def answer_on_key(self) -> str:
        """Return the user's answer when Claude Code asked to use the API key: approved, rejected or nothing."""
        answers = table(self.state.get("customApiKeyResponses"))
        ending = self.environment.get(KEY, "").strip()[-20:]
        for answer in ("approved", "rejected"):
            if isinstance(answers.get(answer), list) and ending in answers[answer]:
                return answer
        return ""

    def decline_key(self) -> None:
        self.declined_key = True
        self.environment.pop(KEY, None)

    def digest(self, salt: str) -> str:
        login = table(self.state.get("oauthAccount"))
        account = [login.get("accountUuid"), login.get("organizationUuid"), self.state.get("primaryApiKey")]
        return digest(salt, sorted(self.variables().items()), sorted(self.commands.items()), self.config_dir, account)

    def describe(self) -> str:
        """Return the kind of account and the host, in words that hold no credential."""
        variables = self.variables()
        if self.provider():
            return f"your {self.provider()} account"
        sources = [
            name for name in (TOKEN, KEY, HELPER, "CLAUDE_CODE_OAUTH_TOKEN") if name in variables | self.commands
        ]
        return f"{sources[0] if sources else 'your Claude login'} at {host(variables.get(BASE_URL, ''))}"


def digest(salt: str, *parts: object) -> str:
    return blake2b(quickjson.dumps([salt, *parts]).encode(), digest_size=32).hexdigest()


def host(url: str) -> str:
    """Return a URL's host and port alone, since the rest can hold a credential."""
    if not url:
        return "Anthropic"
    from urllib import parse

    try:
        return parse.urlsplit(url).netloc.rpartition("@")[2] or "an invalid URL"
    except ValueError:
        return "an invalid URL"


def bears_on_route(name: str, cloud: bool) -> bool:
    """Return True if a variable can choose the endpoint or the account.

    Cloud variables count only when Claude Code uses a cloud, as most people set them for other work.
    """
    if name.startswith("ANTHROPIC_") and "_MODEL" in name and not cloud:
        return False
    if name.startswith("CLAUDE_CODE_SKIP_"):
        return name.endswith("_AUTH")
    return name.upper().startswith(_PREFIXES) or (cloud and name.startswith(_CLOUD_PREFIXES))


def uses_cloud(environment: dict[str, str]) -> bool:
    """Return True if a cloud may be in use. Any such switch counts, so that a new provider is covered too."""
    return any(name.startswith("CLAUDE_CODE_USE_") and _is_true(value) for name, value in environment.items())


def project_settings(folder: str) -> list[dict[str, Any]]:
    names = ("settings.json", "settings.local.json")
    return [folders.read_state(os.path.join(folder, ".claude", name)) for name in names]


def variables_of(settings: dict[str, Any]) -> dict[str, str]:
    variables = table(settings.get("env"))
    return {name: value if isinstance(value, str) else quickjson.dumps(value) for name, value in variables.items()}


def commands_of(layers: list[dict[str, Any]]) -> dict[str, str]:
    return {name: layer[name] for layer in layers for name in _COMMANDS if isinstance(layer.get(name), str)}


def _is_true(value: str) -> bool:
    return value.strip().lower() in ("1", "true", "yes", "on")

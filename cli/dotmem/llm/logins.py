"""Which account and endpoint Codex and Gemini CLI would use in this environment.

Hooks import this module, so it searches the programs' settings as text and does not parse them. A change that has
nothing to do with the account may then change the digest too, which only leaves a session to rules.
"""

import os

from dotmem import folders
from dotmem.events.event import Event
from dotmem.llm.route import digest as digest_of

AGENTS = ("codex", "gemini")
_PREFIXES = {
    "codex": ("OPENAI_", "AZURE_OPENAI_", "CODEX_API_KEY", "CODEX_OSS_", "CODEX_ACCESS_TOKEN"),
    "gemini": ("GEMINI_API_KEY", "GEMINI_DEFAULT_AUTH", "GOOGLE_", "CODE_ASSIST_"),
}
_PROXIES = ("HTTP_PROXY", "HTTPS_PROXY")
_SETTINGS_ON_ACCOUNT = (
    "base_url",
    "model_provider",
    "profile",
    "env_key",
    "bearer_token",
    "http_headers",
    "selectedType",
)


def digest(agent: str, salt: str) -> str:
    folder = os.path.realpath(folders.agent_home(agent))
    lines = _lines_on_account(os.path.join(folder, "config.toml" if agent == "codex" else "settings.json"))
    named = "\n".join(lines).replace("'", '"').split('"')
    prefixes = (*_PREFIXES[agent], *_PROXIES)
    variables = [pair for pair in os.environ.items() if pair[0].upper().startswith(prefixes) or pair[0] in named]
    if agent == "codex":
        login = folders.read_state(os.path.join(folder, "auth.json"))
        account = [login.get("OPENAI_API_KEY"), (login.get("tokens") or {}).get("account_id")]
    else:
        # Gemini CLI reads this file itself. Its hooks inherit the values, which a terminal does not have.
        in_file = folders.read_lines(os.path.join(folder, ".env"))
        own = [line for line in in_file if any(prefix in line for prefix in prefixes)]
        variables = [pair for pair in variables if not any(_assigns(line, *pair) for line in own)]
        lines += own
        account = [folders.read_state(os.path.join(folder, "google_accounts.json")).get("active")]
    return digest_of(salt, folder, lines, sorted(variables), account)


def _assigns(line: str, name: str, value: str) -> bool:
    left, _, right = line.removeprefix("export ").partition("=")
    return left.strip() == name and right.strip().strip("\"'") == value


def doubt(event: Event) -> str:
    """Return a reason to think that a session does not use the account that `digest` stands for."""
    if event.agent == "gemini":
        folder = os.environ.get("GEMINI_PROJECT_DIR") or event.cwd
        path = os.path.join(folder, ".gemini", "settings.json")
        is_own = os.path.realpath(os.path.dirname(path)) != os.path.realpath(folders.agent_home("gemini"))
        return "the project's Gemini settings choose an account" if is_own and _lines_on_account(path) else ""
    return ""


def codex_provider(transcript: str) -> str:
    """Return the provider that a Codex session uses, which its command line may have chosen."""
    try:
        with open(transcript, "rb") as file:  # Quotes are escaped inside JSON strings, so no text can pass for the key.
            return file.readline().partition(b'"model_provider":"')[2].partition(b'"')[0].decode(errors="replace")
    except OSError:
        return ""


def _lines_on_account(path: str) -> list[str]:
    return [line.strip() for line in folders.read_lines(path) if any(word in line for word in _SETTINGS_ON_ACCOUNT)]

"""The back end that asks the user's own Gemini CLI, through `gemini -p`, with no tools and no hooks."""

import json
import os
import re
import tempfile
import uuid
from pathlib import Path
from typing import Any

from dotenv import dotenv_values

from dotmem import folders, paths, processes, text
from dotmem.llm import backend, process
from dotmem.llm.backend import Reply
from dotmem.llm.errors import LoginError, ModelError
from dotmem.llm.route import host
from dotmem.settings import Settings

_OLDEST = (0, 72, 0)
_FLAGS = ("-e", "none", "--allowed-mcp-server-names", "none", "-o", "json", "-p", "")
_SETTINGS = {
    "hooksConfig": {"enabled": False},
    "tools": {"core": []},
    "context": {"fileName": "none.none"},
    "general": {"maxAttempts": 1},  # or a rate limit takes minutes to report
}
_DENY_ALL = '[[rule]]\ntoolName = "*"\ndecision = "deny"\npriority = 999\n'
_OF_PARENT_SESSION = r"GEMINI_(?:PROJECT_DIR|SESSION_ID|CWD|PLANS_DIR|CLI_IDE_\w+|WRITE_SYSTEM_MD)|CLAUDE_PROJECT_DIR"
_ADDRESSES = ("GOOGLE_GEMINI_BASE_URL", "GOOGLE_VERTEX_BASE_URL")
_KEYS = ("GEMINI_API_KEY", "GOOGLE_API_KEY")
_NO_LOGIN = 41  # an exit code


class Gemini:
    def __init__(self, settings: Settings, model: str) -> None:
        self._settings = settings
        self._model = model or "flash"

    def describe(self) -> str:
        url = next(filter(None, map(os.environ.get, _ADDRESSES)), "")
        return f"your Gemini CLI login at {host(url) if url else 'Google'}"

    def check(self) -> None:
        """Gemini CLI cannot be asked whether it is logged in, so this looks only for a way to log in."""
        self._program()
        settings_file = os.path.join(folders.agent_home("gemini"), "settings.json")
        chosen = "selectedType" in "".join(folders.read_lines(settings_file))
        if not (chosen or any(name.startswith(("GEMINI_API_KEY", "GOOGLE_GENAI_USE_")) for name in os.environ)):
            raise LoginError("gemini is not logged in")

    def send(self, system: str, prompt: str, schema: dict[str, Any]) -> Reply:
        folder = folders.private_dir(paths.gemini_folder())
        folders.write_state(os.path.join(folder, ".gemini", "settings.json"), _SETTINGS)
        session = str(uuid.uuid4())
        with tempfile.TemporaryDirectory(prefix="dotmem-", ignore_cleanup_errors=True) as scratch:
            instructions, policy = Path(scratch, "system.md"), Path(scratch, "policy.toml")
            demand = f"Answer with only a JSON object that fits this schema: {json.dumps(schema)}"
            instructions.write_text(f"{system}\n\n{demand}", encoding="utf-8")
            policy.write_text(_DENY_ALL)
            command = [*self._program(), "-m", self._model, "--policy", str(policy), "--session-id", session, *_FLAGS]
            # `@path` would send that file, and a prompt that starts with a slash would run as a command.
            given = "Input:\n" + prompt.replace("@", "＠")
            try:
                done = process.run(command, _environment(instructions), self._settings.model_timeout, given, folder)
            finally:
                for chat in Path(folders.agent_home("gemini"), "tmp").glob(f"*/chats/session-*-{session[:8]}.json*"):
                    folders.remove(chat)
        reply = read_result(text.decode(done.stdout), text.decode(done.stderr), done.returncode)
        return reply._replace(json=reply.json.replace("＠", "@"))

    def _program(self) -> list[str]:
        return process.command_of("gemini", self._settings.gemini_command, _OLDEST)


def _environment(instructions: Path) -> dict[str, str]:
    inherited = processes.environment().items()
    environment = {name: value for name, value in inherited if not re.fullmatch(_OF_PARENT_SESSION, name)}
    if any(map(environment.get, _KEYS)):  # Of the `.env` files above our folder, only the user's own may redirect it.
        own = dotenv_values(Path.home() / ".env") | dotenv_values(Path(folders.agent_home("gemini"), ".env"))
        environment = {name: own.get(name) or "" for name in _ADDRESSES} | environment
    ours = {"GEMINI_SYSTEM_MD": str(instructions), "GEMINI_CLI_TRUST_WORKSPACE": "true", "NO_BROWSER": "true"}
    return environment | ours


def read_result(output: str, errors: str, code: int) -> Reply:
    """Return the answer in what `gemini` printed, or raise ModelError."""
    result = _last_object(output) or _last_object(errors)
    if code == _NO_LOGIN:
        raise LoginError("gemini is not logged in")
    if error := result.get("error"):
        if "quota" in str(error).lower():
            raise backend.status_error(429)
        if isinstance(error.get("code"), int) and error["code"] >= 400:
            raise backend.status_error(error["code"])
        raise ModelError("gemini got no usable answer from the service")
    if "response" not in result:
        raise ModelError(f"gemini exited with code {code} and no result; it may need updating")
    tokens = sum(model["tokens"]["total"] for model in result["stats"]["models"].values())
    return Reply(result["response"], tokens)


def _last_object(printed: str) -> dict[str, Any]:
    """Return the JSON object that ends some output, which may begin with warnings."""
    try:
        return dict(json.loads(printed[f"\n{printed}".rindex("\n{\n") :]))
    except ValueError:
        return {}

"""The user's own Claude Code, through `claude -p`."""

import json
import os
import re
import shutil
import subprocess
from functools import cached_property
from typing import Any

from dotmem.llm import process
from dotmem.llm.backend import INVALID, LONGEST_ANSWER, STOP_CAUSES, TOO_LONG, Reply, status_error, timeout_error
from dotmem.llm.errors import ModelError
from dotmem.settings import Settings

# No hooks, MCP, CLAUDE.md, tools or transcript. `--bare` would do as much, but it ignores the login.
_FLAGS = ("-p", "--safe-mode", "--effort", "low", "--tools", "", "--strict-mcp-config", "--no-session-persistence")
_VARIABLES = {
    "DOTMEM_INTERNAL": "1",  # our hooks record nothing, should they run after all
    "CLAUDE_CODE_DISABLE_ATTACHMENTS": "1",  # or `@path` in a prompt sends that file
    "CLAUDE_CODE_DISABLE_FILE_MENTIONS": "1",
    "CLAUDE_CODE_MAX_OUTPUT_TOKENS": str(LONGEST_ANSWER),  # or one runaway answer costs more than a day's budget
    "CLAUDE_CODE_MAX_RETRIES": "1",  # or an outage takes three minutes to report
}
_OF_PARENT_SESSION = (
    r"CLAUDECODE|CLAUDE_(?:PROJECT_DIR|PID|ENV_FILE|PLUGIN_\w+|CODE_(?:SESSION_ID|ENTRYPOINT|SSE_PORT))"
    r"|GIT_(?:DIR|WORK_TREE|INDEX_FILE)|OLDPWD"
)
_KEY = "ANTHROPIC_API_KEY"
_NO_LOGIN = "claude is not logged in"
_STATUS_SECONDS = 20
_TOKEN_COUNTS = ("inputTokens", "outputTokens", "cacheReadInputTokens", "cacheCreationInputTokens")


class Claude:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings

    def obstacle(self) -> str:
        """Why it cannot be used, or nothing."""
        try:
            _ = self._environment
        except ModelError as error:
            return str(error)
        return ""

    def send(self, system: str, prompt: str, schema: dict[str, Any]) -> Reply:
        arguments = [*_FLAGS, "--model", self._settings.model or "haiku", "--output-format", "json"]
        arguments += ["--system-prompt", system, "--json-schema", json.dumps(schema)]
        environment, seconds = self._environment, self._settings.model_timeout
        try:
            # A prompt that starts with a slash would run as a command.
            return read_result(self._run(arguments, environment, seconds, f"Input:\n{prompt}"))
        except subprocess.TimeoutExpired:
            raise timeout_error(seconds) from None

    @cached_property
    def _environment(self) -> dict[str, str]:
        """A key in the environment wins over a login and is billed, so only someone with no login keeps it."""
        kept = {name: value for name, value in os.environ.items() if not re.fullmatch(_OF_PARENT_SESSION, name)}
        key = kept.pop(_KEY, "")
        environment = kept | _VARIABLES
        try:
            logged_in = self._run(["auth", "status"], environment, _STATUS_SECONDS).get("loggedIn")
        except subprocess.TimeoutExpired:
            logged_in = None
        if logged_in is None:
            raise ModelError("claude did not say whether it is logged in")
        if logged_in:
            return environment
        if key:
            return environment | {_KEY: key}
        raise ModelError(_NO_LOGIN)

    def _run(self, arguments: list[str], environment: dict[str, str], seconds: int, given: str = "") -> dict[str, Any]:
        try:
            code, output = process.run([self._program(), *arguments], environment, seconds, given)
            result = json.loads(output)
        except OSError as error:
            raise ModelError(f"claude could not be started: {error.strerror}") from None
        except ValueError:
            result = None
        if isinstance(result, list) and result:  # with the user's `verbose` setting, every message is printed
            result = result[-1]
        if not isinstance(result, dict):
            raise ModelError(f"claude exited with code {code} and no result; it may need updating")
        return result

    def _program(self) -> str:
        command = self._settings.claude_command
        if not (program := shutil.which(os.path.expanduser(command))):
            raise ModelError(f"{command} is not on PATH")
        if program.lower().endswith(".cmd"):  # npm's launcher on Windows would hand our arguments to a shell
            program = os.path.join(os.path.dirname(program), "node_modules/@anthropic-ai/claude-code/bin/claude.exe")
        return os.path.abspath(program)


def read_result(result: dict[str, Any]) -> Reply:
    """Neither the exit code nor `subtype` tells success: both say so when there is no answer."""
    tokens = sum(usage.get(name, 0) for usage in result.get("modelUsage", {}).values() for name in _TOKEN_COUNTS)
    if not result.get("is_error") and result.get("structured_output") is not None:
        return Reply(json.dumps(result["structured_output"]), tokens)
    if result.get("terminal_reason") == "prompt_too_long":
        raise ModelError(TOO_LONG, tokens)
    if status := result.get("api_error_status"):
        raise status_error(status, tokens)
    if result.get("api_error") == "no_credential":
        raise ModelError(_NO_LOGIN, tokens)
    reason = "max_tokens" if result.get("api_error") == "max_output_tokens" else result.get("stop_reason", "")
    if cause := STOP_CAUSES.get(reason):
        raise ModelError(cause, tokens)
    if result.get("terminal_reason") == "api_error":
        raise ModelError("claude got no usable answer from the service", tokens)
    raise ModelError(INVALID, tokens)

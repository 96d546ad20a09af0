"""The back end that asks the user's own Claude Code, through `claude -p`."""

import json
import os
import re
import shlex
from functools import cached_property
from typing import Any

from dotmem.llm import process
from dotmem.llm.backend import INVALID, MAX_ANSWER_TOKENS, STOP_CAUSES, TOO_LONG, Reply, status_error
from dotmem.llm.errors import LoginError, ModelError
from dotmem.llm.route import HELPER, KEY, Route, variables_of
from dotmem.settings import Settings

# No hooks, MCP, CLAUDE.md, tools or transcript. `--bare` would do as much, but it ignores the login.
_FLAGS = ("-p", "--safe-mode", "--effort", "low", "--tools", "", "--strict-mcp-config", "--no-session-persistence")
_VARIABLES = {
    "CLAUDE_CODE_DISABLE_ATTACHMENTS": "1",  # or `@path` in a prompt sends that file
    "CLAUDE_CODE_DISABLE_FILE_MENTIONS": "1",
    "CLAUDE_CODE_MAX_OUTPUT_TOKENS": str(MAX_ANSWER_TOKENS),  # or one runaway answer costs more than a day's budget
    "CLAUDE_CODE_MAX_RETRIES": "1",  # or an outage takes three minutes to report
}
_OF_PARENT_SESSION = (
    r"CLAUDECODE|CLAUDE_(?:PROJECT_DIR|PID|ENV_FILE|PLUGIN_\w+|CODE_(?:SESSION_ID|ENTRYPOINT|SSE_PORT))"
    r"|GIT_(?:DIR|WORK_TREE|INDEX_FILE)|OLDPWD"
)
_OLDEST = (2, 1, 169)  # the first with `--safe-mode`
_LOGIN_UNUSED = (
    "claude is logged in, but `claude -p` did not use the login, which newer versions may refuse to do; "
    "set ANTHROPIC_API_KEY, or choose another `observer`"
)
_TOKEN_COUNTS = ("inputTokens", "outputTokens", "cacheReadInputTokens", "cacheCreationInputTokens")


class Claude:
    def __init__(self, settings: Settings, route: Route) -> None:
        self._settings = settings
        self._route = route

    def check(self) -> None:
        _ = self._environment

    def send(self, system: str, prompt: str, schema: dict[str, Any]) -> Reply:
        arguments = [*_FLAGS, "--model", self._settings.model or "haiku", "--output-format", "json"]
        arguments += ["--system-prompt", system, "--json-schema", json.dumps(schema), *self._route_arguments()]
        # A prompt that starts with a slash would run as a command.
        return read_result(self._run(arguments, self._environment, self._settings.model_timeout, f"Input:\n{prompt}"))

    @cached_property
    def _environment(self) -> dict[str, str]:
        """The environment for `claude`. It has the whole route, or a gateway might be sent the stored login."""
        inherited = self._route.environment
        environment = {name: value for name, value in inherited.items() if not re.fullmatch(_OF_PARENT_SESSION, name)}
        environment |= _VARIABLES
        self._program()
        for name, value in variables_of(self._route.state).items():
            overridden = name in self._route.from_project or (name == KEY and self._route.declined_key)
            if overridden and environment.get(name) != value:
                raise ModelError(f"the {name} in .claude.json would replace the session's")
        if self._route.commands.get(HELPER):
            return environment
        logged_in = self._run(["auth", "status"], environment, process.STATUS_SECONDS).get("loggedIn")
        if logged_in is None:
            raise LoginError("claude did not say whether it is logged in")
        if not logged_in:
            raise LoginError("claude is not logged in")
        return environment

    def _route_arguments(self) -> list[str]:
        """Return the arguments that keep `claude` on the route, although it does not run in the project's folder."""
        route, arguments = self._route, []
        if route.from_project or route.declined_key:
            arguments += ["--setting-sources", ""]  # or the user's settings would override the environment
        commands = dict(route.commands)
        for name, command in commands.items():
            if command and route.folder and os.name != "nt":  # it may name a script by a relative path
                commands[name] = f"cd {shlex.quote(route.folder)} || exit\n{command}"
        if commands:
            arguments += ["--settings", json.dumps(commands)]
        return arguments

    def _run(self, arguments: list[str], environment: dict[str, str], seconds: int, given: str = "") -> dict[str, Any]:
        done = process.run([*self._program(), *arguments], environment, seconds, given)
        try:
            result = json.loads(done.stdout)
        except ValueError:
            result = None
        if isinstance(result, list) and result:  # with the user's `verbose` setting, every message is printed
            result = result[-1]
        if not isinstance(result, dict):
            raise ModelError(f"claude exited with code {done.returncode} and no result; it may need updating")
        return result

    def _program(self) -> list[str]:
        return process.command_of("claude", self._settings.claude_command, _OLDEST)


def read_result(result: dict[str, Any]) -> Reply:
    """Return the answer in what `claude` printed, or raise ModelError.

    The exit code and `subtype` are no guide, as both report success when there is no answer.
    """
    tokens = sum(usage.get(name, 0) for usage in result.get("modelUsage", {}).values() for name in _TOKEN_COUNTS)
    if not result.get("is_error") and result.get("structured_output") is not None:
        return Reply(json.dumps(result["structured_output"]), tokens)
    if result.get("terminal_reason") == "prompt_too_long":
        raise ModelError(TOO_LONG, tokens)
    if status := result.get("api_error_status"):
        raise status_error(status, tokens)
    if result.get("api_error") == "no_credential":
        raise ModelError(_LOGIN_UNUSED, tokens)
    reason = "max_tokens" if result.get("api_error") == "max_output_tokens" else result.get("stop_reason", "")
    if cause := STOP_CAUSES.get(reason):
        raise ModelError(cause, tokens)
    if result.get("terminal_reason") == "api_error":
        raise ModelError("claude got no usable answer from the service", tokens)
    raise ModelError(INVALID, tokens)

"""Running an agent's hook and MCP server for real, on a scratch memory that has nothing to do with the user's."""

import asyncio
import json
import os
import subprocess
import tempfile
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from dotmem import processes
from dotmem.agents import hook_commands
from dotmem.agents.registration import WORKSPACE
from dotmem.agents.registry import events_of
from dotmem.errors import DotmemError
from dotmem.events import event as kinds
from dotmem.text import one_line

SECONDS = 30
_WORD = "stethoscope"  # in the scratch memory's one note
Command = str | tuple[str, ...]  # for a shell, or as arguments


class Probe:
    """Each test returns why it failed, or nothing."""

    def __init__(self, folder: str) -> None:
        self.folder = Path(folder).resolve()
        self.environment = processes.scratch_environment(str(self.folder / "home"))
        self._servers: dict[tuple[str, ...], str] = {}

    @cached_property
    def project(self) -> Path:
        project = self.folder / "project"
        (project / ".memory/lessons").mkdir(parents=True, exist_ok=True)
        (project / ".memory/lessons/probe.md").write_text(f"# Warm the {_WORD} first\n")
        # After `work` nothing is due, so no hook starts a worker that would outlive this folder.
        for arguments in (("init", "--here", "--agent", "none"), ("work",)):
            if (done := self._run(tuple(processes.dotmem_command(*arguments)), project)).returncode:
                raise DotmemError(f"A scratch memory could not be made: {_last_line(done.stderr)}")
        return project

    def _run(self, command: Command, cwd: Path, given: str = "") -> subprocess.CompletedProcess[str]:
        argv = _in_shell(command) if isinstance(command, str) else command
        with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:  # a stuck child would hold a pipe
            code = subprocess.run(
                argv,
                cwd=cwd,
                env=self.environment,
                input=given.encode(),
                stdout=output,
                stderr=errors,
                timeout=SECONDS,
            ).returncode
            output.seek(0)
            errors.seek(0)
            return subprocess.CompletedProcess(
                argv, code, *(f.read().decode(errors="replace") for f in (output, errors))
            )

    def hook(self, agent: str, command: Command, events: Sequence[str]) -> str:
        """Run a hook, and return what is wrong with it.

        A hook exits 0 whatever happens, so only its effects can show that it works.
        """
        try:
            start = self._run(command, self.project, self._payload(agent, kinds.START, events))
            prompt = self._run(command, self.project, self._payload(agent, kinds.PROMPT, events))
        except (OSError, subprocess.TimeoutExpired) as error:
            return f"it gave no answer in {SECONDS} seconds" if not isinstance(error, OSError) else str(error)
        finally:
            captured = list(self.folder.glob(f"home/data/projects/*/spool/*/*.{kinds.PROMPT}"))
            for path in captured:
                path.unlink()
        if code := start.returncode or prompt.returncode:
            return f"it exits with code {code}. {_last_line(start.stderr + prompt.stderr)}"
        if _WORD not in start.stdout:
            return f"it told a new session nothing. {_last_line(start.stderr or start.stdout)}"
        return "" if captured else f"it did not capture a prompt. {_last_line(prompt.stderr)}"

    def _payload(self, agent: str, kind: str, events: Sequence[str]) -> str:
        """Return a payload with every agent's fields, and under the name by which this agent's reader knows that kind
        of event.
        """
        fields = {"cwd": str(self.project), "kind": kind, "source": "startup"}
        fields |= dict.fromkeys(("session_id", "session"), os.urandom(4).hex()) | dict.fromkeys(
            ("prompt", "text"), "Hi"
        )
        payloads = ({**fields, "hook_event_name": name} for name in (*events, ""))
        return json.dumps(
            next(each for each in payloads if (event := events_of(agent).read(each)) and event.kind == kind)
        )

    def server(self, command: tuple[str, ...]) -> str:
        if command not in self._servers:
            self._servers[command] = self._try_server(command, self.project)
        return self._servers[command]

    def _try_server(self, command: tuple[str, ...], project: Path) -> str:
        from mcp import ClientSession, StdioServerParameters, stdio_client

        arguments = [argument.replace(WORKSPACE, str(project)) for argument in command[1:]]
        server = StdioServerParameters(command=command[0], args=arguments, env=self.environment, cwd=project)
        with tempfile.TemporaryFile("w+", errors="replace") as errors:

            async def search() -> str:
                async with stdio_client(server, errors) as streams, ClientSession(*streams) as session:
                    await session.initialize()
                    return (await session.call_tool("search", {"query": _WORD})).model_dump_json()

            try:
                answer = asyncio.run(asyncio.wait_for(search(), SECONDS))
            except TimeoutError:
                return f"it gave no answer in {SECONDS} seconds"
            except OSError as error:
                return f"it cannot be started: {error}"
            except Exception:  # the SDK's, in groups
                errors.seek(0)
                return f"it stopped before answering. {_last_line(errors.read())}"
        return "" if f"Warm the {_WORD}" in answer else f"its search found nothing: {one_line(answer, 300)}"


def _in_shell(command: str) -> tuple[str, ...]:
    """Return the words that run a hook's command in the shell that it was written for."""
    if hook_commands.shell_of(command) == hook_commands.POWERSHELL:
        powershell = processes.which("pwsh") or processes.which("powershell")
        return (powershell, "-NoProfile", "-Command", hook_commands.as_run(command))
    if os.name != "nt":
        return ("/bin/sh", "-c", command)
    git_folder = Path(processes.which("git")).parent.parent  # The `bash` on PATH may well be WSL's.
    return (str(git_folder / "bin" / "bash.exe"), "-c", command)


def _last_line(text: str) -> str:
    return one_line(text.strip().rpartition("\n")[2], 300)

"""Each agent's hooks and MCP server: the commands that its settings files hold now, and whether they work."""

import json
import os
import re
import tempfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from types import ModuleType
from typing import Any

from dotmem import clients, folders, processes
from dotmem.agents import hook_commands, registry
from dotmem.agents.claude_code import setup as claude_code
from dotmem.agents.document import SettingsFile, read
from dotmem.agents.installer import Plan, is_registered
from dotmem.agents.registration import OwnFile, Registration, Setting, is_our_server, manifest
from dotmem.doctor.context import CheckContext, Finding
from dotmem.doctor.probe import Command, Probe
from dotmem.errors import InputError
from dotmem.events.payload import table
from dotmem.hook.plugin import environment

_INSTALLATION = re.compile(r'= (\{\s*"python":.*?\n\})', re.DOTALL)  # as written into an agent's plugin file


@dataclass
class Wiring:
    hooks: dict[Command, tuple[str, ...]] = field(default_factory=dict)  # each with the Python and script that it needs
    events: list[str] = field(default_factory=list)
    servers: set[tuple[str, ...]] = field(default_factory=set)
    missing: list[str] = field(default_factory=list)
    disabled: list[str] = field(default_factory=list)
    unset: list[str] = field(default_factory=list)  # settings that it works better with
    warns: bool = False  # whether a session's start tells the user if the hooks cannot run


def check(context: CheckContext) -> Iterator[Finding]:
    with tempfile.TemporaryDirectory(prefix="dotmem-doctor-", ignore_cleanup_errors=True) as folder:
        probe = None if "git" in context.failed else Probe(folder)
        plugin, registered = _has_plugin(), [name for name in registry.AGENTS if is_registered(name)]
        for name in registered:
            yield from _registered(name, probe)
        if plugin:
            yield from _plugin(probe)
    if not (registered or plugin):
        yield Finding("problem", "no agent is set up", advice="Run `dotmem init`.")
        return
    for name in registry.installed():
        if name not in registered and not (plugin and name == "claude-code"):
            advice = f"`dotmem init --agent {name}` does that."
            yield Finding("skipped", f"{registry.setup_of(name).TITLE} is installed, but not set up", advice=advice)


def missing_programs() -> dict[str, str]:
    """Return, for each agent whose hooks cannot start, the Python or script that is gone. Nothing is run."""
    missing = {}
    for name in filter(is_registered, registry.AGENTS):
        with suppress(InputError):  # `doctor` reports settings that cannot be read
            for programs in _wiring(name, registry.setup_of(name).registrations()).hooks.values():
                if path := _missing_program(programs):
                    missing[name] = path
    return missing


def _missing_program(programs: tuple[str, ...]) -> str:
    return next((path for path in programs if not (os.path.exists(path) or processes.which(path))), "")


def _registered(name: str, probe: Probe | None) -> Iterator[Finding]:
    agent = registry.setup_of(name)
    try:
        plan, wiring = Plan(name, agent.registrations()), _wiring(name, agent.registrations())
    except InputError as error:
        yield Finding("problem", f"{agent.TITLE}: its settings cannot be read", [str(error)])
        return
    repair = plan.carry_out if plan.texts else None
    yield from _version(agent, repair)
    if wiring.disabled:
        summary = f"{agent.TITLE}: `disableAllHooks` turns its hooks off"
        yield Finding("problem", summary, wiring.disabled, "Remove that setting.")
    if wiring.missing:
        yield Finding("problem", f"{agent.TITLE}: part of the set-up is gone", wiring.missing, repair=repair)
    if repair and wiring.hooks and not wiring.warns:
        summary = f"{agent.TITLE}: its hooks are an earlier version's, which would not say if their Python were gone"
        yield Finding("warning", summary, repair=repair)
    if wiring.unset:
        summary = f"{agent.TITLE}: its first request may lack dotmem's tools"
        yield Finding("warning", summary, wiring.unset, repair=repair)
    for part, tried, failures in _trials(name, wiring, probe):
        if failures:
            advice = "" if repair else f"Run `dotmem uninstall --agent {name}`, then `dotmem init --agent {name}`."
            yield Finding("problem", f"{agent.TITLE}: {part} failed", failures, advice, repair)
        elif tried:
            yield Finding("ok", f"{agent.TITLE}: {part} answered", advice=agent.ADVICE if part == "the hooks" else "")
    if not probe:
        yield Finding("skipped", f"{agent.TITLE}: running its commands waits for `git`")


def _version(agent: ModuleType, repair: Callable[[], object] | None) -> Iterator[Finding]:
    needed = getattr(agent, "OLDEST", ())
    if needed and clients.is_older(found := clients.version(agent.PROGRAM), needed):
        summary = f"{agent.TITLE}: version {clients.spelled(found)} is older than {clients.spelled(needed)}"
        effect = getattr(agent, "WHEN_OLDER", "dotmem has not been tried with it, and some of its hooks may not run.")
        yield Finding("warning", summary, [effect], "Update it, and run `dotmem init` again.", repair)


def _trials(name: str, wiring: Wiring, probe: Probe | None) -> Iterator[tuple[str, bool, list[str]]]:
    if probe:
        hooks = {}
        for command, programs in wiring.hooks.items():
            gone = _missing_program(programs)
            hooks[command] = f"{gone} is gone" if gone else probe.hook(name, command, wiring.events)
        servers: dict[Command, str] = {command: probe.server(command) for command in wiring.servers}
        for part, causes in (("the hooks", hooks), ("the MCP server", servers)):
            to_text = {key if isinstance(key, str) else " ".join(key): cause for key, cause in causes.items() if cause}
            yield part, bool(causes), [line for command, cause in to_text.items() for line in (command, cause)]


def _wiring(name: str, registrations: list[Registration]) -> Wiring:
    wiring = Wiring()
    parsed = {file: SettingsFile(file) for file in {item.file for item in registrations if isinstance(item, Setting)}}
    wiring.disabled = [str(file) for file, document in parsed.items() if document.get(("disableAllHooks",)) is True]
    for item in registrations:
        if isinstance(item, OwnFile):
            present = _add_file(wiring, name, item)
        else:
            present = _add_setting(wiring, item, parsed[item.file].get(item.keys))
        if not present and (line := f"{item.file} lacks {item.what}") not in wiring.missing:
            wiring.missing.append(line)
    return wiring


def _add_setting(wiring: Wiring, setting: Setting, present: Any) -> bool:
    """Return whether it is there. A permission that the user has withdrawn is no fault."""
    if hook_commands.ours_among([setting.value]):
        wiring.events.append(setting.keys[-1])
        ours = [hook for _, hook in hook_commands.ours_among(present)]
        for hook in ours:
            command = (hook["command"], *hook["args"]) if "args" in hook else hook["command"]
            parts = hook_commands.parts(hook)
            wiring.hooks[command] = (parts.python, parts.script) if parts else ()
            wiring.warns |= hook_commands.GONE in str(command)
        return bool(ours)
    if is_our_server(setting.value):
        if command := table(present).get("command"):
            wiring.servers.add((str(command), *map(str, present.get("args") or ())))
        return bool(command)
    if not setting.listed and present is None:
        wiring.unset.append(f"{setting.file} does not set `{setting.keys[-1]}`")
    return True


def _add_file(wiring: Wiring, name: str, item: OwnFile) -> bool:
    """Return False if a file that stands in for hooks is gone. Others, such as a skill, may well be deleted."""
    if not _INSTALLATION.search(item.text):
        return True
    try:
        found = json.loads(_INSTALLATION.findall(read(item.file) or "")[0])
        wiring.hooks[found["python"], "-E", "-S", found["entry"], name] = (found["python"], found["entry"])
        wiring.servers.add(tuple(found["mcp"]))
        wiring.warns = "gone" in found
    except (LookupError, ValueError):
        return False
    return True


def _has_plugin() -> bool:
    enabled = table(folders.read_state(claude_code.home() / "settings.json").get("enabledPlugins"))
    return any(on and name.startswith("dotmem@") for name, on in enabled.items()) or environment.was_started()


def _plugin(probe: Probe | None) -> Iterator[Finding]:
    """Check the plugin.

    Its launcher would start a whole installation in the scratch folder, so what it launches is run instead.
    """
    if not environment.is_ready():
        if failure := environment.failure():
            yield Finding("problem", "the plugin: its set-up failed", [failure])
        else:
            yield Finding("warning", "the plugin: its set-up has not finished", advice="It runs when a session starts.")
        return
    server = tuple(environment.installed_command("mcp"))
    hook = (server[0], "-E", "-P", "-m", "dotmem.hooks.entry", "claude-code")
    wiring = Wiring({hook: ()}, list(manifest("claude-code")), {server})
    for part, _, failures in _trials("claude-code", wiring, probe):
        advice = f"Delete {folders.data_dir()}/plugin, and the next session installs it again." if failures else ""
        summary = f"the plugin: {part} {'failed' if failures else 'answered'}"
        yield Finding("problem" if failures else "ok", summary, failures, advice)

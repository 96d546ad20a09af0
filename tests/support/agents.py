"""Codex, Gemini CLI, OpenCode and Copilot CLI, each run against the scripted model through one interface."""

import json
import os
import time
from pathlib import Path

from support.mock_model import tool
from support.world import run


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes((content if isinstance(content, str) else json.dumps(content, indent=2)).encode())
    return path


def eventually(check, seconds=120):
    """What `check` returns once background processes have made it true."""
    deadline = time.monotonic() + seconds
    while not (result := check()):
        assert time.monotonic() < deadline, "it did not happen"
        time.sleep(0.2)
    return result


class Agent:
    def __init__(self, program, shop, model):
        self.program, self.shop, self.model = program, shop, model
        self.env = {"SHELL": "/bin/sh", **self.configure()}

    def work(self, prompt, *steps, cautious=False):
        """One session. Returns the requests that it made, as text. If `cautious`, tools need permission."""
        first = len(self.model.requests)
        self.model.script(prompt, *steps)
        run(self.program, *self.arguments(prompt, cautious), cwd=self.shop.root, env=self.env)
        assert self.model.scripts.pop(prompt) == []
        self.shop.settle()
        return [json.dumps(request["body"]) for request in self.model.requests[first:]]


class Codex(Agent):
    name = "codex"

    def configure(self):
        write(
            Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex", "config.toml"),
            'model = "gpt-5.5"  # mine\nmodel_provider = "mock"\ncheck_for_update_on_startup = false\n'
            "mcp_optional_startup_grace_ms = 60000\n"  # the scripted model calls a tool sooner than any real one
            "[analytics]\nenabled = false\n"
            f'[model_providers.mock]\nname = "mock"\nbase_url = "{self.model.url}/v1"\n'
            'env_key = "MOCK_API_KEY"\nwire_api = "responses"\n',
        )
        return {"MOCK_API_KEY": "dummy"}

    def arguments(self, prompt, cautious):
        sandbox = "read-only" if cautious else "danger-full-access"
        return ["exec", "--sandbox", sandbox, "--dangerously-bypass-hook-trust", prompt]

    def arguments_to_compact(self, prompt):
        """The arguments of each of the runs in the course of which it compacts a session with long outputs."""
        return [["-c", "model_auto_compact_token_limit=3000", *self.arguments(prompt, False)]]

    def shell(self, command):
        return tool("exec_command", cmd=command, login=False)

    def edit(self, path, old, new):
        return tool("apply_patch", raw=f"*** Begin Patch\n*** Update File: {path}\n@@\n-{old}\n+{new}\n*** End Patch\n")

    def mcp(self, name, **arguments):
        return tool(f"mcp__dotmem.{name}", **arguments)


class Gemini(Agent):
    name = "gemini"

    def configure(self):
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "general": {"enableAutoUpdate": False},
            "privacy": {"usageStatisticsEnabled": False},
            "telemetry": {"enabled": False},
        }
        write(Path.home() / ".gemini/settings.json", f"// mine\n{json.dumps(settings, indent=2)}\n")
        write(Path.home() / ".gemini/trustedFolders.json", {str(self.shop.root): "TRUST_FOLDER"})
        return {"GEMINI_API_KEY": "dummy", "GOOGLE_GEMINI_BASE_URL": self.model.url}

    def arguments(self, prompt, cautious):
        return ["-m", "gemini-2.5-pro", "--approval-mode", "default" if cautious else "yolo", "-p", prompt]

    def arguments_to_compact(self, prompt):
        write(self.shop.root / ".gemini/settings.json", {"model": {"compressionThreshold": 0.00001}})
        return [self.arguments(prompt, False), ["--resume", "latest", *self.arguments(prompt, False)]]

    def shell(self, command):
        return tool("run_shell_command", command=command)

    def edit(self, path, old, new):
        return tool("replace", file_path=path, instruction="Change it", old_string=old, new_string=new)

    def mcp(self, name, **arguments):
        return tool(f"mcp_dotmem_{name}", **arguments)


class OpenCode(Agent):
    name = "opencode"

    def configure(self):
        options = {"baseURL": f"{self.model.url}/v1", "apiKey": "dummy"}
        provider = {"npm": "@ai-sdk/openai-compatible", "models": {"model": {}}, "options": options}
        settings = {"model": "mock/model", "autoupdate": False, "share": "disabled", "provider": {"mock": provider}}
        folder = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "opencode")
        write(folder / "opencode.jsonc", f"// mine\n{json.dumps(settings, indent=2)}\n")
        off = ("AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "DEFAULT_PLUGINS")
        return {**{f"OPENCODE_DISABLE_{name}": "1" for name in off}, "npm_config_offline": "true"}

    def arguments(self, prompt, cautious):
        self.env["OPENCODE_PERMISSION"] = json.dumps({"*": "ask" if cautious else "allow"})
        return ["run", "--title", "Work", *prompt.split()]

    def arguments_to_compact(self, prompt):
        small = {"provider": {"mock": {"models": {"model": {"limit": {"context": 24000, "output": 1000}}}}}}
        self.env["OPENCODE_CONFIG_CONTENT"] = json.dumps(small)
        return [self.arguments(prompt, False)]

    def shell(self, command):
        return tool("bash", command=command, description="Run it")

    def edit(self, path, old, new):
        return tool("edit", filePath=str(self.shop.root / path), oldString=old, newString=new)

    def mcp(self, name, **arguments):
        return tool(f"dotmem_{name}", **arguments)


class Copilot(Agent):
    name = "copilot"

    def configure(self):
        return {
            "COPILOT_OFFLINE": "true",
            "COPILOT_PROVIDER_BASE_URL": f"{self.model.url}/v1",
            "COPILOT_PROVIDER_API_KEY": "dummy",
            "COPILOT_MODEL": "gpt-4.1",
            "COPILOT_AUTO_UPDATE": "false",
        }

    def arguments(self, prompt, cautious):
        return ["-p", prompt, *([] if cautious else ["--allow-all-tools"])]

    def arguments_to_compact(self, prompt):
        self.env["COPILOT_PROVIDER_MAX_PROMPT_TOKENS"] = "24000"
        return [self.arguments(prompt, False)]

    def shell(self, command):
        return tool("bash", command=command, description="Run it")

    def edit(self, path, old, new):
        return tool("edit", path=str(self.shop.root / path), old_str=old, new_str=new)

    def mcp(self, name, **arguments):
        return tool(f"dotmem-{name}", **arguments)


AGENTS = {agent.name: agent for agent in (Codex, Gemini, OpenCode, Copilot)}

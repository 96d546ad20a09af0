"""The real agent clients, as npm installs them."""

import os
import shutil
from pathlib import Path

import pytest

# Read on import, because each test runs with a nearly empty environment.
FOLDER = Path(
    os.environ.get("DOTMEM_TEST_CLIENTS") or Path(__file__).parents[2] / ".clients/node_modules/.bin"
).absolute()
POWERSHELL = Path(__file__).parents[2] / ".clients/powershell/bin"
REQUIRED = os.environ.get("CI") == "true"


def client(name):
    """The program's path. Without it the test is skipped, except in CI, where it fails."""
    if program := shutil.which(name, path=FOLDER):
        return Path(program)
    give_up = pytest.fail if REQUIRED else pytest.skip
    return give_up(f"{name} is not in {FOLDER}; install it there or set DOTMEM_TEST_CLIENTS")


def powershell():
    """PowerShell's path: the system's, or the one that `.ci/run` takes from conda-forge. Without it, skip."""
    return shutil.which("pwsh") or shutil.which("pwsh", path=POWERSHELL) or pytest.skip("PowerShell is not installed")


def claude_env(model):
    """The variables to add so that Claude Code talks to the scripted model and to nothing else."""
    return {
        "ANTHROPIC_BASE_URL": model.url,
        "ANTHROPIC_API_KEY": "dummy",
        "DISABLE_AUTOUPDATER": "1",
        "DISABLE_TELEMETRY": "1",
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "CLAUDE_CODE_MCP_STARTUP_WAIT_MS": "60000",  # or, on a busy machine, the first request goes without MCP tools
    }

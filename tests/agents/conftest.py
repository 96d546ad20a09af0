import os
import sys
from pathlib import Path

import pytest

from support.agents import AGENTS
from support.clients import client


@pytest.fixture(params=AGENTS)
def agent(request, bare_shop, model, monkeypatch):
    """Each of the other vendors' real clients, with a user's own settings that point it at the scripted model."""
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")  # for pytest
    return AGENTS[request.param](client(request.param), bare_shop, model)

"""The manual is true of the program: its reference is current, its links lead somewhere, and its commands run."""

import os
import re
import shlex
from pathlib import Path

import pytest

from dotmem import errors
from support import reference
from support.world import DOTMEM, run

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]


def test_the_reference_is_current():
    assert reference.PAGE.read_text(encoding="utf-8") == reference.render(), "run tests/support/reference.py"
    assert reference.TOOL_LIST.read_text(encoding="utf-8") == reference.tool_list(), "run tests/support/reference.py"
    assert {kind.exit_code for kind in errors.DotmemError.__subclasses__()} <= reference.EXIT_CODES.keys()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"(?s)```.*?```", "", page.read_text(encoding="utf-8"))
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
        file = page.parent / target if target else page
        assert file.exists(), target
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", file.read_text(encoding="utf-8"))
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


@pytest.mark.parametrize(
    "name",
    [
        "using",
        "rules",
        "conversations",
        "handbook",
        "sync",
        "privacy",
        pytest.param("troubleshooting", marks=pytest.mark.slow),
    ],
)
def test_the_commands_that_a_page_shows_run(shop, tmp_path, name):
    run("git", "init", "-q", "--bare", remote := tmp_path / "remote.git")
    shop.dotmem("init", "--agent", "claude-code")
    shop.session().fix_the_discount()
    blocks = re.findall(r"(?s)```sh\n(.*?)```", (ROOT / "docs" / f"{name}.md").read_text(encoding="utf-8"))
    assert blocks
    script = "".join(blocks).replace("URL", shlex.quote(str(remote)))
    path = os.pathsep.join([os.path.dirname(DOTMEM[0]), "/usr/bin", "/bin"])  # and so no agent of the user's
    for line in filter(None, script.splitlines()):
        program, *arguments = shlex.split(line, comments=True)
        if program == "dotmem" and not re.search(r"[|&<>$]", line):
            shop.dotmem(*arguments, env={"PATH": path})
        else:
            run("sh", "-ec", line, cwd=shop.root, env={"PATH": path})

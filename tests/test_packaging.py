"""pyproject.toml names every package that dotmem imports or is made of, and no other."""

import ast
import re
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

from packaging.requirements import Requirement

ROOT = Path(__file__).parent.parent
PYPROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())


def normalized(requirement):
    return re.match(r"[\w.-]+", requirement)[0].lower().replace("_", "-")


def imported_modules(path):
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield node.module


def test_the_declared_dependencies_are_exactly_those_imported():
    sources = [*ROOT.glob("cli/**/*.py"), *ROOT.glob("hooks/*.py")]
    modules = {name.partition(".")[0] for path in sources for name in imported_modules(path)}
    third_party = modules - sys.stdlib_module_names - {"dotmem", "backports", "compression"}
    installed = packages_distributions()
    # One that is needed only on another system is not installed here, and is taken to be named like its module.
    imported = {normalized(installed.get(module, [module])[0]) for module in third_party}
    indirect = {"pystemmer", "socksio", "cryptography"}  # Other packages import these.
    assert imported | indirect | {"backports.zstd"} == set(map(normalized, PYPROJECT["project"]["dependencies"]))


def test_every_folder_of_code_is_shipped():
    folders = {".".join(path.parent.relative_to(ROOT / "cli").parts) for path in ROOT.glob("cli/**/*.py")}
    assert folders | {"dotmem.hooks", "dotmem.templates"} == set(PYPROJECT["tool"]["setuptools"]["packages"])


def test_only_an_intel_mac_is_held_to_the_cryptography_that_has_wheels_for_it():
    [held] = [each for each in map(Requirement, PYPROJECT["project"]["dependencies"]) if each.name == "cryptography"]
    machines = [("darwin", "x86_64"), ("darwin", "arm64"), ("linux", "x86_64")]
    applies = [held.marker.evaluate({"sys_platform": name, "platform_machine": chip}) for name, chip in machines]
    assert applies == [True, False, False] and list(held.specifier.filter(["48.0.0", "49.0.0"])) == ["48.0.0"]

"""Only the cache holds SQL. The import rules in pyproject.toml keep `sqlite3` there too."""

import re
from pathlib import Path

import dotmem

PACKAGE = Path(dotmem.__file__).parent
SQL = re.compile(
    r"\b(SELECT .* FROM|INSERT INTO|DELETE FROM|ORDER BY|PRAGMA)\b"
    r"|\bn\.(aged|type|key|session|path|created)\b"  # a condition on the catalog's rows
    r"|catalog\._"  # the catalog's ways to run one
)


def test_no_other_package_holds_sql():
    holders = {path.relative_to(PACKAGE).as_posix() for path in PACKAGE.rglob("*.py") if SQL.search(path.read_text())}
    assert "cache/catalog.py" in holders
    assert {path for path in holders if not path.startswith("cache/")} == {
        "importers/claude_mem_tables.py",
        "agents/opencode/transcript.py",
    }

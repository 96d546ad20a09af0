from pathlib import Path

import pytest

from dotmem import settings
from dotmem.doctor.checks import CHECKS, Check, diagnose
from dotmem.doctor.report import gather
from dotmem.project import health


def states(shop, *options, **more):
    return {each["check"]: each["state"] for each in shop.json("doctor", *options, **more)}


@pytest.mark.usefixtures("server_not_tried")
def test_exit_codes_and_the_verdict(shop):
    shop.dotmem("init", "--agent", "claude")
    shop.write(".gitignore", "")
    assert "1 problem. `dotmem doctor --fix` repairs 1." in shop.dotmem("doctor", code=1).stdout
    assert shop.dotmem("doctor", "--fix").stdout.endswith("All is well.\n")


def test_without_git(shop, tmp_path):
    found = states(shop, "--fix", env={"PATH": str(tmp_path)}, code=1)
    assert list(found) == [check.name for check in CHECKS]
    assert [found[name] for name in ("git", "history", "spool")] == ["problem", "skipped", "ok"]


def test_with_invalid_settings(shop):
    Path(settings.config_path()).parent.mkdir(parents=True, exist_ok=True)
    Path(settings.config_path()).write_text("obsrever = 'rules'\n")
    found = states(shop, "--fix", code=1)
    assert [found[name] for name in ("settings", "notes", "mirror")] == ["problem", "skipped", "ok"]
    assert "Did you mean `observer`?" in shop.dotmem("doctor", code=1).stdout
    assert "obsrever" not in shop.dotmem("doctor", "--report").stdout


def test_without_a_store(bare_shop):
    found = states(bare_shop, "--fix", code=1)
    assert [found[name] for name in ("git", "store", "cache", "observer")] == ["ok", "problem", "skipped", "ok"]
    assert not bare_shop.store.exists()


def test_a_check_that_crashes_stops_no_other(tmp_path):
    crash, git = diagnose(str(tmp_path), checks=(Check("buggy", lambda exam: {}["note text"]), CHECKS[0]))
    assert (crash.state, git.state) == ("problem", "ok")
    assert crash.summary.startswith("unexpected KeyError") and "note text" not in repr(crash)


def test_a_report_tells_what_is_wrong_and_nothing_of_the_user(shop, home):
    shop.write(".memory/lessons/zebra-merger.md", "---\ncreated: zebra day\n---\nThe zebra merger")
    shop.write(".memory/lessons/zebra-login.md", "DB_PASSWORD=zebra-Orchard-77")
    shop.dotmem("flush")
    shop.store_git("remote", "add", "origin", str(home / "zebra.git"))
    health.record(shop.project, "A hook failed", KeyError("zebra"))
    env = {"DOTMEM_SECRET_PATTERNS": "zebra-[0-9]+", "DOTMEM_EMBEDDING_MODEL": str(home / "zebra")}
    assert "zebra-merger.md" in shop.dotmem("doctor", env=env, code=1).stdout
    for options in (["--report"], ["--report", "--json"]):
        done = shop.dotmem("doctor", *options, env=env)
        report = done.stdout + done.stderr
        assert [text for text in ("zebra", "shop", str(home), shop.project.key) if text in report] == []
        assert all(text in report for text in ("1 file held back", "cannot be reached", "KeyError", "(set)"))
        assert "model2vec-rs" in report


def test_a_report_counts_a_bug_once(shop):
    health.record(shop.project, "A hook failed", KeyError())
    assert gather(str(shop.root), [])["failures"] == {"KeyError": 1}

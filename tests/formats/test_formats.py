"""A store that a release wrote opens, whole, in this one. Each format has its history and what `export` gave then."""

import json
import subprocess
from pathlib import Path

import pytest

from dotmem.store.layout import FORMAT
from support.world import run


@pytest.mark.parametrize("number", range(1, FORMAT + 1))
def test_a_store_of_each_format_opens_whole(bare_shop, tmp_path, number):
    stored = Path(__file__).with_name(f"{number}.fast-export")
    run("git", "init", "-q", "--bare", remote := tmp_path / "remote.git")
    subprocess.run(["git", "fast-import", "--quiet"], input=stored.read_bytes(), cwd=remote, check=True)
    shop = bare_shop.init(remote)
    exported = stored.with_suffix(".jsonl").read_text(encoding="utf-8").splitlines()
    for note, line in zip(shop.notes(), exported, strict=True):  # A later release may know more, such as the author.
        assert note.items() >= json.loads(line).items()
    assert not (shop.store / "topics").exists()
    assert shop.json("search", "walrus_pool")[0].items() >= {"id": "walrus", "aged": True}.items()
    assert shop.json("show", "marmot")[0]["superseded_by"] and shop.json("search", "otter") == []

import hashlib
import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
from model2vec import StaticModel
from tokenizers import Tokenizer, models, pre_tokenizers

from dotmem.cache.index import snapshot
from dotmem.cache.index.embedding import Embedder
from dotmem.cache.index.model_files import locate, prepare
from dotmem.errors import DotmemError
from support.embedding import build_model
from support.shelf import Shelf


@pytest.fixture
def source(tmp_path):
    return build_model(tmp_path / "source")


def test_none_means_no_model():
    assert locate("none") is None
    assert prepare("none", download=True) is None


def test_a_folder_is_prepared_again_when_it_changes(source):
    assert locate(str(source)) is None
    first = prepare(str(source), download=False)
    assert locate(str(source)) == first
    build_model(source, dimensions=64)
    assert locate(str(source)) is None
    assert prepare(str(source), download=False) not in (first, None)


def test_a_damaged_copy_is_prepared_again(source):
    home = prepare(str(source), download=False)
    (home / "tokens.npy").write_bytes(b"")
    assert locate(str(source)) is None
    assert prepare(str(source), download=False) == locate(str(source)) == home


def test_errors_say_why(source):
    with pytest.raises(DotmemError, match="does not exist"):
        prepare(str(source / "missing"), download=True)
    with pytest.raises(DotmemError, match="not been downloaded"):
        prepare("example/model", download=False)
    (source / "model.safetensors").write_bytes(b"junk")
    with pytest.raises(DotmemError, match="not a usable model2vec model"):
        prepare(str(source), download=False)


def quantised(plain):
    return StaticModel((plain.embedding * 25).astype(np.int8), plain.tokenizer)


def half_precision(plain):
    return StaticModel(plain.embedding.astype(np.float16), plain.tokenizer)


def mapped_and_weighted(plain):
    places = np.arange(len(plain.embedding))[::-1].copy()
    weights = np.linspace(0.5, 1, len(places))
    return StaticModel(plain.embedding[places], plain.tokenizer, weights=weights, token_mapping=places)


def unigram(plain):
    tokenizer = Tokenizer(models.Unigram([(f"▁{token}", -1.0) for token in plain.tokens], unk_id=0))
    tokenizer.pre_tokenizer = pre_tokenizers.Metaspace()
    return StaticModel(plain.embedding, tokenizer)


@pytest.mark.parametrize("variant", [quantised, half_precision, mapped_and_weighted, unigram])
def test_every_form_of_model_finds_a_paraphrase(source, tmp_path, variant):
    variant(StaticModel.from_pretrained(source)).save_pretrained(tmp_path / "variant")
    shelf = Shelf(tmp_path / "index", prepare(str(tmp_path / "variant"), download=False))
    login = shelf.stock()[2]
    assert shelf.find("sluggish authentication") == [login]
    assert shelf.find("violin glacier") == []


@pytest.fixture
def hub(source):
    """As much of a model hub as a download needs, on loopback."""
    files = {file.name: file.read_bytes() for file in source.iterdir()}
    commit = "a" * 40

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            path = self.path.partition("?")[0]
            if "/tree/" in path:
                listing = [{"type": "file", "path": name, "size": len(files[name]), "oid": commit} for name in files]
            else:
                listing = {"id": "example/model", "sha": commit, "siblings": [{"rfilename": name} for name in files]}
            body = files.get(path.rpartition("/")[2]) or json.dumps(listing).encode()
            is_allowed = self.headers.get("Authorization") == self.server.authorization
            self.send_response(200 if is_allowed else 401)
            self.send_header("Content-Length", str(len(body)))
            self.send_header("ETag", hashlib.sha256(body).hexdigest())
            self.send_header("X-Repo-Commit", commit)
            self.end_headers()
            return body

        def do_GET(self):
            self.wfile.write(self.do_HEAD())

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.authorization = None
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def download(hub, offline, allowed=True):
    script = f"from dotmem.cache.index.model_files import prepare; print(prepare('example/model', download={allowed}))"
    settings = {"HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}", "HF_HUB_OFFLINE": str(int(offline))}
    return subprocess.run([sys.executable, "-c", script], env=os.environ | settings, capture_output=True, text=True)


def test_the_hub_is_needed_only_once(hub):
    assert "Could not download the embedding model example/model" in download(hub, offline=True).stderr
    first = download(hub, offline=False)
    assert (first.stdout.strip(), first.stderr) == (str(locate("example/model")), "")
    assert download(hub, offline=True).stdout == first.stdout


@pytest.mark.parametrize("authorization", [None, "Bearer stored"])
def test_the_users_token_is_sent_only_for_a_model_that_needs_it(hub, monkeypatch, authorization):
    monkeypatch.setenv("HF_TOKEN", "stored")
    hub.authorization = authorization
    assert download(hub, offline=False).stdout.strip() == str(locate("example/model"))


def test_a_model_that_an_earlier_release_prepared_is_prepared_again_without_a_download(hub):
    download(hub, offline=False)
    home = locate("example/model")
    home.rename(home.with_name("example-model-00000000"))
    assert download(hub, offline=True, allowed=False).stdout.strip() == str(home) == str(locate("example/model"))


def test_a_word_has_model2vecs_vector_whether_or_not_the_tokenizer_is_loaded(tmp_path):
    pieces = ["<unk>", "▁", "▁daten", "▁da", "ten", "bank", "▁bank", "▁кор", "зина", "請求", *"abdeknt書"]
    tokenizer = Tokenizer(models.Unigram([(piece, -1.0 - at / 4) for at, piece in enumerate(pieces)], unk_id=0))
    tokenizer.pre_tokenizer = pre_tokenizers.Metaspace()
    vectors = np.random.default_rng(0).normal(size=(len(pieces), 16)).astype(np.float32)
    StaticModel(vectors, tokenizer).save_pretrained(tmp_path / "model")
    folder = prepare(str(tmp_path / "model"), download=False)
    shelf = Shelf(tmp_path / "index", folder)
    shelf.add("Datenbank", "Корзина")
    shelf.sync()
    home = snapshot.home(shelf.folder, folder)

    in_documents, in_vocabulary, new = ["datenbank", "корзина"], ["daten", "請求"], ["bankdaten"]
    words = in_documents + in_vocabulary + new
    model = StaticModel(np.load(folder / "tokens.npy"), tokenizer, weights=np.load(folder / "weights.npy"))
    expected = model.encode(words)
    assert expected.any(axis=1).all()
    assert Embedder(folder, home).words(words) == pytest.approx(expected, abs=1e-5)
    (folder / "tokenizer.json").unlink()
    expected[-1] = 0
    assert Embedder(folder, home, known_words_only=True).words(words) == pytest.approx(expected, abs=1e-5)

"""Cuts a tokenizer's vocabulary down to what a few words need.

Building a tokenizer of 30,000 tokens takes longer than all the rest of a search, and a multilingual one of 500,000
takes six seconds and a gigabyte. WordPiece and Unigram can only split a word into tokens that are parts of it, so a
tokenizer with just those tokens gives the same result, and is built at once.
"""

import unicodedata
import zlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

Config = dict[str, Any]  # the contents of a tokenizer.json
# A Unigram vocabulary, in three rows: its tokens' hashes in order, their ids, their scores.
Pieces = NDArray[np.uint64]
_WORD_START = "▁"
_MAX_PIECE = 24  # characters


def narrow(config: Config, words: list[str]) -> Config | None:
    """Return a small tokenizer that splits these words as the whole one does, or None if its kind allows none."""
    kinds = [(config.get(stage) or {}).get("type") for stage in ("normalizer", "pre_tokenizer", "model")]
    if kinds != ["BertNormalizer", "BertPreTokenizer", "WordPiece"]:
        return None
    model = config["model"]
    vocabulary = model["vocab"]
    needed = {model["unk_token"], *(token["content"] for token in config["added_tokens"])}
    for word in words:
        for part in _ascii_parts(word):
            needed.add(part)
            needed.add(model["continuing_subword_prefix"] + part)
    if not all(word.isascii() for word in words):
        # The tokenizer rewrites other scripts before it splits them, so all their tokens are kept. They are few.
        needed.update(token for token in vocabulary if not token.isascii())
    kept = {token: vocabulary[token] for token in needed if token in vocabulary}
    # A sequence of one normalizer does the same as that one. It makes model2vec use its general tokenizer, rather
    # than the one for BERT, which is quicker for much text but first spends 30 ms on tables of characters.
    normalizer = {"type": "Sequence", "normalizers": [config["normalizer"]]}
    return config | {"normalizer": normalizer, "model": model | {"vocab": kept}}


def _ascii_parts(word: str) -> set[str]:
    """Return every run of the word's ASCII characters, as written and in lower case."""
    plain = unicodedata.normalize("NFKD", word).encode("ascii", "ignore").decode()
    parts = {plain[start:end] for start in range(len(plain)) for end in range(start + 1, len(plain) + 1)}
    return parts | {part.lower() for part in parts}


def split_off_pieces(config: Config) -> tuple[Config, Pieces | None]:
    """Return a Unigram tokenizer with only its unknown token, and its vocabulary in a form that need not be read whole.

    Any other kind is returned as it is.
    """
    model = config["model"]
    if model.get("type") != "Unigram" or "Metaspace" not in str(config["pre_tokenizer"]) or model["unk_id"] is None:
        return config, None
    hashes = np.fromiter((_hash(token) for token, _ in model["vocab"]), np.uint64)
    scores = np.fromiter((score for _, score in model["vocab"]), np.float64)
    order = np.argsort(hashes)
    # The unknown token's cost follows from the lowest score, so that one stays.
    stub = model | {"vocab": [[model["vocab"][model["unk_id"]][0], float(scores.min())]], "unk_id": 0}
    rest: Config = config | {"model": stub, "added_tokens": [], "post_processor": None}
    return rest, np.stack([hashes[order], order.astype(np.uint64), scores[order].view(np.uint64)])


def with_pieces(config: Config, pieces: Pieces, words: list[str]) -> tuple[Config, NDArray[np.int32]]:
    """Return a Unigram tokenizer for these words, and the whole vocabulary's id for each of its own."""
    inner = {
        word[start : start + length]
        for word in words
        for start in range(len(word))
        for length in range(min(len(word) - start, _MAX_PIECE) + 1)
    }
    parts = sorted({*inner, *(_WORD_START + part for part in inner)} - {""})
    unknown = config["model"]["vocab"][0]
    hashes = np.fromiter(map(_hash, [unknown[0], *parts]), np.uint64)
    places = np.minimum(pieces[0].searchsorted(hashes), pieces.shape[1] - 1)
    known = np.flatnonzero(pieces[0, places] == hashes)
    scores = pieces[2, places[known]].view(np.float64).tolist()
    vocabulary = [unknown, *([parts[at - 1], score] for at, score in zip(known[1:].tolist(), scores[1:], strict=True))]
    return config | {"model": config["model"] | {"vocab": vocabulary}}, pieces[1, places[known]].astype(np.int32)


def _hash(token: str) -> int:
    data = token.encode(errors="replace")
    return zlib.crc32(data) << 32 | zlib.crc32(data[::-1], len(data))

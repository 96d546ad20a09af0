"""Cuts a tokenizer's vocabulary down to what a few words need.

Building a tokenizer of 30,000 tokens takes longer than all the rest of a search. WordPiece can only split a word into
tokens that are parts of it, so a tokenizer with just those tokens gives the same result, and is built at once.
"""

import unicodedata
from typing import Any

Config = dict[str, Any]  # the contents of a tokenizer.json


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

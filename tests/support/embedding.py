"""A tiny but real model2vec model, in which the words of a group mean nearly the same."""

import string

import numpy as np

SYNONYMS = [
    "database db postgres datastore",
    "slow sluggish laggy latency",
    "login signin authentication auth",
    "crash crashes abort aborts segfault",
    "picture pictures image images photo photos",
    "delete remove erase purge",
    "car automobile vehicle",
    "invoice invoices bill bills receipt",
    "upload uploads attach attachment",
    "fails broken failure error",
]
UNRELATED = "banana violin glacier tulip saddle comet pepper harbor walrus candle meadow trumpet"


def build_model(folder, *, groups=SYNONYMS, seed=0, dimensions=128):
    """Save the model in `folder`, and return that. Words outside its vocabulary have no meaning to it."""
    from model2vec import StaticModel
    from tokenizers import Tokenizer, models, normalizers, pre_tokenizers

    random = np.random.default_rng(seed)
    filler = [f"zz{first}{second}" for first in string.ascii_lowercase for second in string.ascii_lowercase]
    vectors = {"[UNK]": np.zeros(dimensions), "[PAD]": np.zeros(dimensions)}
    for group in [*groups, *UNRELATED.split(), *filler]:
        meaning = random.normal(size=dimensions)
        vectors |= {word: meaning + 0.25 * random.normal(size=dimensions) for word in group.split()}
    tokenizer = Tokenizer(models.WordPiece({word: at for at, word in enumerate(vectors)}, unk_token="[UNK]"))
    tokenizer.normalizer = normalizers.BertNormalizer()
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    StaticModel(np.array(list(vectors.values()), np.float32), tokenizer, normalize=True).save_pretrained(folder)
    return folder

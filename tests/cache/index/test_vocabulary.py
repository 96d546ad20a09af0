import json
import string

from hypothesis import example, given
from hypothesis import strategies as st
from model2vec_rs import Tokenizer as Encoder
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers

from dotmem.cache.index.terms import words
from dotmem.cache.index.vocabulary import narrow

PIECES = [*string.ascii_lowercase, *"._-1连接かかя하", "ab", "abc", "bca", "cafe", "яa", "ss"]


def bert_tokenizer():
    tokens = dict.fromkeys(["[UNK]", *PIECES, *(f"##{piece}" for piece in PIECES)])
    tokenizer = Tokenizer(models.WordPiece({token: number for number, token in enumerate(tokens)}, unk_token="[UNK]"))
    tokenizer.normalizer = normalizers.BertNormalizer()
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    return json.loads(tokenizer.to_str())


def token_ids(config, content):
    return Encoder.from_str(json.dumps(config)).tokenize(content)[0].tolist()


@given(st.text("abcAB ._-1é连接がЯ하ß\u0951") | st.text())
@example("Café abcab.bca a\u0951b 连接 が")
def test_a_narrowed_tokenizer_splits_words_as_the_whole_one(text):
    whole, content = bert_tokenizer(), words(text)
    assert token_ids(narrow(whole, content), content) == token_ids(whole, content)


def test_only_parts_of_the_words_are_kept():
    assert set(narrow(bert_tokenizer(), ["ab"])["model"]["vocab"]) == {"[UNK]", "a", "b", "ab", "##a", "##b", "##ab"}


def test_a_tokenizer_that_may_rewrite_words_is_left_whole():
    rewriting = bert_tokenizer() | {"normalizer": {"type": "Replace", "pattern": {"String": "a"}, "content": "z"}}
    assert narrow(rewriting, ["ab"]) is None

"""Tells a prompt with a subject from one such as "yes, go ahead" or "commit and create a PR".

The prompt hook asks this first, so it imports nothing: even `re` takes half as long as starting Python.
"""

# What prompts say whatever they are about, and the routine of getting any change out. Memory has few copies of these
# words, so search would take them for rare ones, and recall how the routine went for some other work.
CHATTER = frozenset(
    """yes yeah yep no nope ok okay sure thanks thank please continue proceed go ahead keep going good great fine nice
    perfect cool looks sounds lgtm done now again let lets just try right hi hello sorry next works worked
    fix fixed failing fails broken bug bugs error errors test tests look check project code run make add
    commit commits push pr pull merge create review comments feedback address investigate issue issues problem
    update changes change changelog changelog.md readme readme.md docs documentation releasenotes notes
    recent latest new following accordingly reflect necessary required also well
    a all an and are as can could do does for i in is it its me of on s so that the them then this to we what why with
    you your""".split()  # noqa: SIM905
)
# The same in Japanese, which has no spaces between words. Its grammar is written in hiragana, which goes too.
JAPANESE_CHATTER = """確認 修正 作成 内容 原因 調査 対応 指摘 発生 完了 手順 追加 更新 変更
    教え 願い 下さ 済み 進め 良い 新し レビュー コミット プッシュ マージ ブランチ リリース
    エラー コード コメント ファイル リポジトリ 。 、 ？ ！"""
_HIRAGANA = dict.fromkeys(range(0x3041, 0x30A0), " ")
MIN_WORDS = 2  # one shared word is never enough to interrupt for
CHECKED_LENGTH = 400  # characters; a longer prompt is not worth checking
PUNCTUATION = "!'(),.:;?@`*’…"  # double quotes mean something to the search


def is_chatter(prompt: str) -> bool:
    """Return True if the prompt says too little for any note to bear clearly on it."""
    if len(prompt) > CHECKED_LENGTH:
        return False
    subject = [word.strip(PUNCTUATION) for word in without_chatter(prompt).split()]
    if len(subject) >= MIN_WORDS:
        return False
    # One word may still hold several, as an identifier or a path does, or a sentence in a script without spaces.
    return all(_is_plain_word(word) for word in subject)


def without_chatter(prompt: str) -> str:
    """Return the prompt less the words that say nothing of its subject."""
    if not prompt.isascii():
        for word in JAPANESE_CHATTER.split():
            prompt = prompt.replace(word, " ")
    words = [_end_of_link(word) for word in prompt.translate(_HIRAGANA).split()]
    return " ".join(word for word in words if not _is_chatter_word(word))


def _end_of_link(word: str) -> str:
    """Return the last part of a link's path, or any other word as it is. All of a project's links start alike."""
    if not word.startswith(("http://", "https://")):
        return word
    return word.partition("?")[0].rstrip("/").rpartition("/")[2]


def _is_chatter_word(word: str) -> bool:
    bare = word.strip(PUNCTUATION).lower().removesuffix("'s")
    return not bare or bare in CHATTER


def _is_plain_word(word: str) -> bool:
    if len(word) <= 2 or word.isdecimal():
        return True
    return word.isascii() and word.isalpha() and (word[1:].islower() or word.isupper())

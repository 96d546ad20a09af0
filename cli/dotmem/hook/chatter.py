"""Tells a prompt with a subject from one such as "yes, go ahead".

The prompt hook asks this first, so it imports nothing: even `re` takes half as long as starting Python.
"""

# What prompts say whatever they are about. A small store would take these words for rare ones.
CHATTER = frozenset(
    """yes yeah yep no nope ok okay sure thanks thank please continue proceed go ahead keep going good great fine nice
    perfect cool looks sounds lgtm done now again let lets just try right hi hello sorry next works worked
    fix fixed failing fails broken bug bugs error errors test tests look check project code run make add
    a all an and are can could do does for i in is it its me of on s so that the them then this to we what why with
    you""".split()  # noqa: SIM905
)
MIN_WORDS = 2  # one shared word is never enough to interrupt for
WORD_LIMIT = 40  # a longer prompt is not worth checking
PUNCTUATION = "!'(),.:;?`*’…"  # double quotes mean something to the search


def is_chatter(prompt: str) -> bool:
    """Return True if the prompt says too little for any note to bear clearly on it."""
    words = prompt.split(maxsplit=WORD_LIMIT)
    subject = [word.strip(PUNCTUATION) for word in words if not _is_chatter_word(word)]
    if len(subject) >= MIN_WORDS:
        return False
    # One word may still hold several, as an identifier or a path does, or a sentence in a script without spaces.
    return all(_is_plain_word(word) for word in subject)


def without_chatter(prompt: str) -> str:
    """Return the prompt less the words that say nothing of its subject."""
    return " ".join(word for word in prompt.split() if not _is_chatter_word(word))


def _is_chatter_word(word: str) -> bool:
    bare = word.strip(PUNCTUATION).lower().removesuffix("'s")
    return not bare or bare in CHATTER


def _is_plain_word(word: str) -> bool:
    if len(word) <= 2 or word.isdecimal():
        return True
    return word.isascii() and word.isalpha() and (word[1:].islower() or word.isupper())

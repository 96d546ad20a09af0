"""The advice to choose another embedding model, for memory that the default one cannot understand."""

from dotmem.cache.filters import Filters
from dotmem.cache.index import languages
from dotmem.recall.workspace import Workspace
from dotmem.settings import Settings

MULTILINGUAL = "minishlab/potion-multilingual-128M"
_SAMPLE = 200  # of the newest notes, and as many passages
_ENOUGH = 5


def advice(workspace: Workspace) -> str:
    """Return the advice if most of what was lately written is not English, and the model is the default."""
    if workspace.settings.embedding_model != Settings.embedding_model:
        return ""
    notes = workspace.catalog.matching(Filters(except_types=("session", "summary")), _SAMPLE)
    texts = [note.text for note in notes] + [each.body for each in workspace.passages.matching(Filters(), _SAMPLE)]
    foreign = [text for text in texts if languages.is_foreign(text)]
    english = [text for text in texts if languages.is_english(text)]
    if len(foreign) < _ENOUGH or len(foreign) <= len(english):
        return ""
    return (
        "Most of this memory is not in English, and the default embedding model knows only English. For search by "
        f"meaning, run `dotmem config embedding_model {MULTILINGUAL} --project` and then `dotmem init`. That "
        "downloads about 500 MB."
    )

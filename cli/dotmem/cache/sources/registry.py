"""The sources that a project reads beside its own notes. A new source is one module, and its name here."""

from dotmem.cache.sources.auto_memory import AutoMemory
from dotmem.cache.sources.commits import Commits
from dotmem.cache.sources.conversations import Conversations
from dotmem.cache.sources.documents import Documents
from dotmem.cache.sources.notes import PersonalNotes

OF_PASSAGES = (Conversations, Commits, Documents)
BORROWED = (PersonalNotes, AutoMemory)  # notes that are not the project's own

"""The name of every private file that dotmem keeps in the user's data and cache folders.

A file under `data` cannot be made again, so its name must stay the same from release to release. Everything under
`cache` can be deleted at any time.
"""

import os

from dotmem import folders

PRIVATE = ".private/"  # in the personal store: the notes that hold in one project only


class StoreState:
    """The private files that belong to one store."""

    def __init__(self, data: str, cache: str) -> None:
        self.data = data  # also holds the lock files
        self.journal = os.path.join(data, "journal")  # the change that is being committed
        self.head = os.path.join(data, "head")  # the commit up to which people's edits have been taken in
        self.mirror = os.path.join(data, "mirror.git")
        self.mirrored = os.path.join(data, "mirrored")  # the commit that the mirror was last given
        self.blocked = os.path.join(data, "held.json")  # changed files that must stay out of history
        self.set_aside = os.path.join(data, "set-aside")  # text that had to leave the store and has no other copy
        self.reviewed = os.path.join(data, "reviewed.json")  # the notes that the user has looked over
        self.purging = os.path.join(data, "purging")  # exists while a purge is under way
        self.to_purge = os.path.join(data, "to-purge")  # the ids that a purge has been asked to erase
        self.purge_checkpoint = os.path.join(data, "vetted.json")  # the commits that are free of purged notes

        self.cache = cache
        self.index = os.path.join(cache, "index")  # holds the catalog and all that is made from it
        self.catalog = os.path.join(self.index, "catalog.db")
        self.settled = os.path.join(self.index, "settled")  # the catalog's generation after the last transaction
        self.reminder_files = os.path.join(self.index, "reminder-files")  # the paths that have a lesson or decision
        self.moved_notes = os.path.join(self.index, "moved-notes")  # those whose code is now in another file
        self.earlier_paths = os.path.join(self.index, "earlier-paths")  # where each file's code came from
        self.pages = os.path.join(cache, "pages.json")  # MEMORY.md, as it was last written
        self.removed_notes = os.path.join(cache, "removed-notes.json")

    def of_borrowed(self, name: str) -> "StoreState":
        """Return the state of a source that is only read, which is nothing but a catalog."""
        folder = os.path.join(self.cache, name)
        return StoreState(folder, folder)

    def search_index(self, name: str) -> str:
        return os.path.join(self.index, f"engine-{name}")


class ProjectState(StoreState):
    """The private files of one project, beside those of its `.memory` store."""

    def __init__(self, key: str) -> None:
        data = os.path.join(projects(), key)
        super().__init__(data, os.path.join(folders.cache_dir(), "projects", key))
        self.root = os.path.join(data, "root")  # where the project was last seen; absent while memory is off
        self.identity = os.path.join(data, "project.json")  # how to know the project again
        self.key_stamps = os.path.join(data, "store.json")  # how to tell its store from a copy
        self.copy_of = os.path.join(data, "copy-of")  # the key of the first of this project's copies
        self.copied_from = os.path.join(data, "copied-from")  # the key of the one that this was copied from
        self.taken_over = os.path.join(data, "taken-over")  # how far that one's conversations have been merged in
        self.creating = os.path.join(data, "creating")  # exists while `auto_init` makes the store
        self.spool = os.path.join(data, "spool")  # what hooks have reported of the turns that are not yet recorded
        self.cursors = os.path.join(data, "cursors")  # how far each session has been recorded and observed
        self.unrecorded = os.path.join(data, "unrecorded")  # the turns that an import is to leave out
        self.routes = os.path.join(data, "routes")  # which account each session uses
        self.shown = os.path.join(data, "told")  # what each session has been shown
        self.terminals = os.path.join(data, "terminals")  # which session each running agent is in
        self.use_log = os.path.join(data, "recalled")  # what sessions were told, and what they used
        self.lifts = os.path.join(data, "lifts")  # the sums of that, for hooks
        self.noise = os.path.join(data, "noise")  # the ids that the user does not want told unasked
        self.news = os.path.join(data, "news")  # the notes that were saved since the user was last told
        self.to_reflect = os.path.join(data, "to-reflect")  # commits that wait for reflection
        self.allowed = os.path.join(data, "allowed")  # digests of false matches for secrets
        self.pattern_marks = os.path.join(data, "pattern-marks")  # those in the store that the user has answered
        self.log = os.path.join(data, "dotmem.log")
        self.last_failure = os.path.join(data, "failure.json")
        self.conversations = os.path.join(data, "conversations")  # a store of its own
        self.told_of_conversations = os.path.join(data, "told-of-conversations")  # exists once the user knows of them
        self.imported = os.path.join(data, "imported")  # the sources that `init` has imported
        self.own_names = os.path.join(data, "own-names")  # the names that this user has written under
        self.own_ids = os.path.join(data, "own-ids")  # the author ids of this user's e-mail addresses
        self.named_rules = os.path.join(data, "named-rules")  # the rules from elsewhere that the user has been told of
        self.met_errors = os.path.join(data, "met-errors")  # which sessions have met each error, as digests
        self.offered = os.path.join(data, "offered")  # the suggestions that the user has been told of

        self.habits = os.path.join(self.cache, "habits")  # the strongest, for hooks
        self.wordings = os.path.join(self.cache, "wordings.json")  # what a model made of each habit
        self.stale_checks = os.path.join(self.cache, "checks")  # git's answers about the code, by commit
        self.moves = os.path.join(self.cache, "moves.json")  # the code that each commit moved

    def of_conversations(self) -> StoreState:
        return StoreState(os.path.join(self.data, "conversations-state"), os.path.join(self.cache, "conversations"))

    def trail(self, session: str) -> str:
        """Return the file that lists what the agent has done in a session's latest turn."""
        return os.path.join(self.shown, f"{session}.turn")

    def last_run(self, job: str) -> str:
        return os.path.join(self.data, f"last-{job}")


def projects() -> str:
    return os.path.join(folders.data_dir(), "projects")


def personal() -> str:
    return os.path.join(folders.data_dir(), "personal")


def pending_projects() -> str:
    """Return the folder that lists the projects for which `auto_init` has yet to make a store."""
    return os.path.join(folders.data_dir(), "pending")


def installed_agent(agent: str) -> str:
    """Return the record of what `init` added to an agent's settings."""
    return os.path.join(folders.data_dir(), "agents", f"{agent}.json")


def plugin(*parts: str) -> str:
    return os.path.join(folders.data_dir(), "plugin", *parts)


def switch_logs() -> str:
    """Return the folder that has a file for each session that has ever gone off the record."""
    return os.path.join(folders.data_dir(), "off-record")


def budget() -> str:
    return os.path.join(folders.data_dir(), "budget.json")


def parsed_settings() -> str:
    return os.path.join(folders.cache_dir(), "settings.json")


def client_version(name: str) -> str:
    return os.path.join(folders.cache_dir(), f"version-{name}.json")


def gemini_folder() -> str:
    """Return the working folder of the `gemini` observer. Gemini CLI keeps a record of each folder that it ran in."""
    return os.path.join(folders.cache_dir(), "gemini-observer")


def told_of_observer(agent: str) -> str:
    return os.path.join(folders.data_dir(), f"told-of-observer-{agent}")


def models() -> str:
    return os.path.join(folders.cache_dir(), "models")


def model_problem() -> str:
    """Return the file that says why the embedding model could not be downloaded."""
    return os.path.join(folders.cache_dir(), "model-problem.json")


def viewer_page(port: int) -> str:
    return os.path.join(folders.cache_dir(), f"viewer-{port}.html")

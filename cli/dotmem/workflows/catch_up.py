"""A program that the start hook runs under a time limit: `python -m dotmem.workflows.catch_up PROJECT`.

It dates undated notes, reads aged ones from history, and turns text typed into MEMORY.md into notes.
"""

import sys

from dotmem.store import project as projects
from dotmem.workflows.background import reported
from dotmem.workflows.reading import open_memory, take_in_pages

if __name__ == "__main__":
    project = projects.require(sys.argv[1])
    with reported(project, "A hook failed"), open_memory(project) as memory:
        take_in_pages(memory)

"""A program that the start hook runs under a time limit: `python -m dotmem.hook.catch_up PROJECT`.

It dates undated notes, reads aged ones from history, and turns text typed into MEMORY.md into notes.
"""

import sys

from dotmem.operations.reading import open_workspace, take_in_pages
from dotmem.project import registry as projects
from dotmem.project.background import reported

if __name__ == "__main__":
    project = projects.require(sys.argv[1])
    with reported(project, "A hook failed"), open_workspace(project) as workspace:
        take_in_pages(workspace)

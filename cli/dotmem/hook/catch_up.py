"""A program that the start hook runs under a time limit: `python -m dotmem.hook.catch_up PROJECT`.

It brings the catalog up to date where that takes git: it dates undated notes, reads aged ones from history, and finds
the text that was typed into MEMORY.md.
"""

import sys

from dotmem.project import registry as projects
from dotmem.project.background import reported
from dotmem.recall.workspace import open_workspace
from dotmem.writing import typed_text

if __name__ == "__main__":
    project = projects.require(sys.argv[1])
    with reported(project, "A hook failed"), open_workspace(project) as workspace:
        workspace.catalog.refresh()
        typed_text.preview(workspace)

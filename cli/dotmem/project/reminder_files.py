"""Text files from which a hook learns of notes and moves, without opening SQLite or asking git.

`reminder_files` lists the paths that have something to tell. `moved_notes` and `earlier_paths` start with
the code's commit. Each further line has a path and its values, with tabs between them. `recall.renames` writes those.
"""

from dotmem.folders import read_text
from dotmem.project.registry import Project


def _values(table: str, path: str) -> list[str]:
    return read_text(table).partition(f"\n{path}\t")[2].partition("\n")[0].split("\t")[:-1]


def may_have_moved(project: Project) -> bool:
    checked_at = read_text(project.state.moved_notes).partition("\n")[0]
    states = (project.state, project.state.of_borrowed("chapter"))
    has_notes = any(read_text(state.reminder_files).strip() for state in states)
    return has_notes and checked_at != project.checkout().head(seconds=0.5)[1]


def earlier_paths(project: Project, path: str) -> list[str]:
    """Return the files that a file's code came from, by a rename or a split, as `renames.record` last found them."""
    return _values(project.state.earlier_paths, path)


def later_paths(project: Project, path: str) -> list[str]:
    """Return the files that a file's code went to."""
    rows = read_text(project.state.earlier_paths).split("\n")
    return [row.partition("\t")[0] for row in rows if f"\t{path}\t" in row]


def with_earlier_paths(project: Project, paths: list[str]) -> list[str]:
    return [name for path in paths for name in (path, *earlier_paths(project, path))]


def moved_notes(project: Project, path: str) -> list[str]:
    """Return the ids of the notes to tell at a file, though they name another."""
    return _values(project.state.moved_notes, path)


def has_moved(project: Project, note_id: str) -> bool:
    return f"\t{note_id}\t" in read_text(project.state.moved_notes)


def reminder_names(project: Project, paths: list[str]) -> list[str]:
    """Return the names under which these paths have notes: a path, a folder above, a glob or a bare name."""
    states = (project.state, project.personal.state, *map(project.state.of_borrowed, ("doc", "chapter")))
    listed = "".join(read_text(state.reminder_files) for state in states)
    listed += "".join(f"\n{path}\n" for path in paths if moved_notes(project, path))
    names = []
    for parts in (path.split("/") for path in paths):
        names += ["/".join(parts), parts[-1], *("/".join(parts[:depth]) for depth in range(len(parts) - 1, 0, -1))]
    if "*" in listed:
        from fnmatch import fnmatchcase

        for glob in (name for name in listed.split("\n") if "*" in name):
            if any(fnmatchcase(path, glob.replace("**/", "*")) for path in paths):
                names.append(glob)
    return [name for name in dict.fromkeys(names) if f"\n{name}\n" in listed]

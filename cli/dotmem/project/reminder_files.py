"""Two text files that the tool hook checks first, to avoid opening SQLite when it has nothing to say.

`reminder_files` lists the paths that have a note to tell. `renamed_files` starts with the code's commit, and then
has a line for each of those files that has moved: its name now, a tab, and its name then.
"""

from dotmem.project.registry import Project


def _read(path: str) -> str:
    try:
        with open(path, "rb") as file:
            return file.read().decode(errors="replace")
    except OSError:
        return ""


def may_have_moved(project: Project) -> bool:
    checked_at = _read(project.state.renamed_files).partition("\n")[0]
    return checked_at != project.checkout().head(seconds=0.5)[1] and bool(_read(project.state.reminder_files).strip())


def reminder_names(project: Project, paths: list[str]) -> list[str]:
    """Return the listed names that cover these paths: a path, a folder above, a glob, a bare name or a former one."""
    listed = _read(project.state.reminder_files) + _read(project.personal.state.reminder_files)
    names = []
    for parts in (path.split("/") for path in paths):
        names += ["/".join(parts), parts[-1], *("/".join(parts[:depth]) for depth in range(len(parts) - 1, 0, -1))]
    moves = (line.partition("\t") for line in _read(project.state.renamed_files).split("\n")[1:])
    names += [then for now, _, then in moves if now in paths]
    if "*" in listed:
        from fnmatch import fnmatchcase

        for glob in (name for name in listed.split("\n") if "*" in name):
            if any(fnmatchcase(path, glob.replace("**/", "*")) for path in paths):
                names.append(glob)
    return [name for name in dict.fromkeys(names) if f"\n{name}\n" in listed]

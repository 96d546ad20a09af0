"""Starting programs from a hook, which on POSIX is spared the time that importing `subprocess` takes."""

import os
import sys
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

# Inside a git hook these name the project's repository, and would redirect every git call to it.
GIT_REPOSITORY_VARIABLES = (
    *("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX", "GIT_NAMESPACE"),
    *("GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_QUARANTINE_PATH", "GIT_SHALLOW_FILE"),
    *("GIT_GRAFT_FILE", "GIT_CONFIG", "GIT_CONFIG_PARAMETERS", "GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"),
)


def environment() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name not in GIT_REPOSITORY_VARIABLES}


def dotmem_command(*arguments: str) -> list[str]:
    """`-E` and `-P` keep a project's own modules from standing in for ours."""
    return [sys.executable, "-E", "-P", "-m", "dotmem", *arguments]


def detach(argv: list[str]) -> None:
    """Run a program that outlives this one, even if the agent cancels the hook."""
    if sys.platform == "win32":
        import subprocess

        flags = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
        null = subprocess.DEVNULL
        subprocess.Popen(argv, stdin=null, stdout=null, stderr=null, env=environment(), creationflags=flags)
        return
    if child := os.fork():
        os.waitpid(child, 0)
        return
    try:
        os.setsid()
        if not os.fork():
            null = os.open(os.devnull, os.O_RDWR)
            for stream in range(3):
                os.dup2(null, stream)
            os.closerange(3, 256)  # the agent waits for every holder of its pipes
            os.chdir("/")
            os.nice(5)
            os.execve(argv[0], argv, environment())
    finally:
        os._exit(0)


def start(argv: list[str], seconds: float) -> "Callable[[], bytes | None]":
    """Start a program. The returned function waits for its output: None if it failed or ran out of time."""
    if sys.platform == "win32":
        return lambda: _run(argv, seconds)
    deadline = time.monotonic() + seconds
    source, sink = os.pipe()
    streams = [
        (os.POSIX_SPAWN_OPEN, 0, os.devnull, os.O_RDONLY, 0),
        (os.POSIX_SPAWN_DUP2, sink, 1),
        (os.POSIX_SPAWN_OPEN, 2, os.devnull, os.O_WRONLY, 0),
    ]
    try:
        child = os.posix_spawnp(argv[0], argv, environment(), file_actions=streams)
    except OSError:
        os.close(source)
        return lambda: None
    finally:
        os.close(sink)
    return lambda: _collect(child, source, deadline)


def _collect(child: int, source: int, deadline: float) -> bytes | None:
    import select

    chunks = []
    with open(source, "rb", buffering=0) as pipe:
        while select.select([pipe], [], [], max(0, deadline - time.monotonic()))[0]:
            chunks.append(pipe.read(1 << 16))
            if not chunks[-1]:
                break
        else:
            os.kill(child, 9)
    return b"".join(chunks) if os.waitpid(child, 0)[1] == 0 else None


def _run(argv: list[str], seconds: float) -> bytes | None:
    import subprocess

    try:
        return subprocess.run(
            argv, input=b"", capture_output=True, timeout=seconds, env=environment(), check=True
        ).stdout
    except (OSError, subprocess.SubprocessError):
        return None

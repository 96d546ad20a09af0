"""Starting programs from a hook, which on POSIX is spared the time that importing `subprocess` takes."""

import os
import select
import subprocess
import sys
import time
from collections.abc import Callable

# Inside a git hook these name the project's repository, and would redirect every git call to it.
GIT_REPOSITORY_VARIABLES = (
    *("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX", "GIT_NAMESPACE"),
    *("GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_QUARANTINE_PATH", "GIT_SHALLOW_FILE"),
    *("GIT_GRAFT_FILE", "GIT_CONFIG", "GIT_CONFIG_PARAMETERS", "GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"),
)

NO_WINDOW = 0x08000000 if sys.platform == "win32" else 0  # subprocess.CREATE_NO_WINDOW, without the import

_deadline = float("inf")  # see `limit_time`


def environment() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name not in GIT_REPOSITORY_VARIABLES}


def which(name: str) -> str:
    """Return the full path of a program, or nothing if there is none.

    Only PATH's absolute folders are searched. Windows itself, and `shutil.which` there, look in the working folder
    first, where a project that was cloned could have put its own `git.exe`.
    """
    name = os.path.expanduser(name)
    places = [folder.strip('"') for folder in os.get_exec_path()]
    paths = [os.path.join(folder, name) for folder in places if os.path.isabs(folder)]
    endings = [""]
    if sys.platform == "win32" and not name.lower().endswith((".exe", ".cmd", ".bat")):
        endings = [".exe", ".cmd", ".bat"]
    for path in [os.path.abspath(name)] if os.path.dirname(name) else paths:
        for ending in endings:
            if os.access(path + ending, os.X_OK) and os.path.isfile(path + ending):
                return path + ending
    return ""


def dotmem_command(*arguments: str) -> list[str]:
    """Return the command line that runs dotmem.

    `-E` and `-P` keep a project's own modules from standing in for ours.
    """
    return [sys.executable, "-E", "-P", "-m", "dotmem", *arguments]


def detach(argv: list[str]) -> None:
    """Run a program that outlives this one, even if the agent cancels the hook."""
    if sys.platform == "win32":
        flags = NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
        try:  # An agent may keep its hooks in a job object, which ends all its processes with the agent.
            _start_on_windows(argv, flags | subprocess.CREATE_BREAKAWAY_FROM_JOB)
        except PermissionError:  # The job forbids leaving it. What this worker does not finish, the next will.
            _start_on_windows(argv, flags)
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


def _start_on_windows(argv: list[str], flags: int) -> None:
    null = subprocess.DEVNULL
    folder = os.environ.get("SYSTEMROOT")  # a process's working folder can be neither renamed nor deleted
    subprocess.Popen(argv, stdin=null, stdout=null, stderr=null, cwd=folder, env=environment(), creationflags=flags)


def kill_tree(leader: int) -> None:
    """Kill a process and all that it started. On POSIX it must lead a process group."""
    if sys.platform == "win32":
        taskkill = os.path.join(os.environ["SYSTEMROOT"], "System32", "taskkill.exe")
        subprocess.run([taskkill, "/F", "/T", "/PID", str(leader)], capture_output=True, creationflags=NO_WINDOW)
        return
    try:
        os.killpg(leader, 9)
    except (ProcessLookupError, PermissionError):  # all have exited; macOS reports that as the second
        return


def is_running(process: int) -> bool:
    """Return True if this user has a process with that id."""
    if sys.platform == "win32":  # where signal 0 would interrupt it
        import psutil

        return bool(psutil.pid_exists(process))
    try:
        os.kill(process, 0)
    except (OSError, OverflowError):
        return False
    return True


def limit_time(seconds: float) -> None:
    """Give all the programs that this process will start `seconds` from now between them. Hooks call it."""
    global _deadline
    _deadline = time.monotonic() + seconds


def start(argv: list[str], seconds: float, env: dict[str, str] | None = None) -> Callable[[], bytes | None]:
    """Start a program, and return a function that waits for its output, which is None if it exits with an error.

    That function raises OSError if the program gave no answer: it could not be started, was killed, or ran out of
    time. In the last case it is killed, with every process that it started.
    """
    deadline = min(time.monotonic() + seconds, _deadline)
    variables = environment() | (env or {})
    if deadline <= time.monotonic():
        return _failing(TimeoutError(f"no time was left for {argv[0]}"))
    if not (program := which(argv[0])):
        return _failing(FileNotFoundError(f"{argv[0]} is not on PATH"))
    argv = [program, *argv[1:]]
    if sys.platform == "win32":
        return lambda: _run_on_windows(argv, variables, min(seconds, _deadline - time.monotonic()))
    source, sink = os.pipe()
    streams = [
        (os.POSIX_SPAWN_OPEN, 0, os.devnull, os.O_RDONLY, 0),
        (os.POSIX_SPAWN_DUP2, sink, 1),
        (os.POSIX_SPAWN_OPEN, 2, os.devnull, os.O_WRONLY, 0),
    ]
    try:
        child = os.posix_spawn(argv[0], argv, variables, file_actions=streams, setpgroup=0)
    except OSError as error:
        os.close(source)
        return _failing(error)
    finally:
        os.close(sink)
    return lambda: _collect(argv[0], child, source, deadline)


def output_or_none(finish: Callable[[], bytes | None]) -> bytes | None:
    """Wait for a program from `start`, for a caller to whom no answer and a failure are the same."""
    try:
        return finish()
    except OSError:
        return None


def _failing(error: OSError) -> Callable[[], bytes | None]:
    def finish() -> None:
        raise error

    return finish


def _collect(name: str, child: int, source: int, deadline: float) -> bytes | None:
    chunks = []
    with open(source, "rb", buffering=0) as pipe:
        while select.select([pipe], [], [], max(0, deadline - time.monotonic()))[0]:
            chunks.append(pipe.read(1 << 16))
            if not chunks[-1]:
                break
    exited, status = os.waitpid(child, os.WNOHANG)
    while not exited and time.monotonic() < deadline:  # its output ends a moment before it does
        time.sleep(0.0002)
        exited, status = os.waitpid(child, os.WNOHANG)
    output_ended = chunks[-1:] == [b""]
    if not (exited and output_ended):
        kill_tree(child)
        if not exited:
            os.waitpid(child, 0)
        raise TimeoutError(f"{name} ran out of time")
    if os.WIFSIGNALED(status):
        raise ChildProcessError(f"{name} was killed")
    return b"".join(chunks) if status == 0 else None


def _run_on_windows(argv: list[str], variables: dict[str, str], seconds: float) -> bytes | None:
    null = subprocess.DEVNULL
    process = subprocess.Popen(
        argv, stdin=null, stdout=subprocess.PIPE, stderr=null, env=variables, creationflags=NO_WINDOW
    )
    try:
        output, _ = process.communicate(timeout=max(seconds, 0))
    except subprocess.TimeoutExpired:
        kill_tree(process.pid)  # Git for Windows is a launcher, whose child is the real git.
        raise TimeoutError(f"{argv[0]} ran out of time") from None
    return output if process.returncode == 0 else None

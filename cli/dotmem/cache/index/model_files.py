"""Finding and preparing the embedding model. Only `prepare` with `download` ever touches the network."""

import os
import zlib
from contextlib import suppress
from pathlib import Path

from dotmem import folders
from dotmem.errors import DotmemError
from dotmem.text import one_line

FORMAT = 4  # raise it with any change to what `convert` writes
SIZES = "sizes.json"  # lists the other files, and is written last
HUB_TIMEOUT = 5
HUB_FILES = ["*.json", "*.safetensors"]


def locate(name: str) -> Path | None:
    """Return the folder of the prepared model that the `embedding_model` setting names, if it is there and whole."""
    if _is_off(name):
        return None
    home = _prepared_folder(name)
    sizes = folders.read_state(home / SIZES)
    try:
        is_whole = all(os.path.getsize(home / file) == size for file, size in sizes.items())
    except OSError:
        return None
    return home if sizes and is_whole else None


def prepare(name: str, *, download: bool, progress: bool = False) -> Path | None:
    """Prepare the model unless that is done, and return its folder. Return None if no model is wanted."""
    if _is_off(name):
        return None
    if ready := locate(name):
        return ready
    source = _local_folder(name) or (_download(name, progress) if download else _downloaded_earlier(name))
    if not source.is_dir():
        raise DotmemError(f"The embedding model's folder {source} does not exist. Check the embedding_model setting.")

    home = _prepared_folder(name)
    try:
        _convert(name, source, home)
    except OSError as error:
        raise DotmemError(f"Could not prepare the embedding model in {home}: {error.strerror or error}") from error
    return home


def _convert(name: str, source: Path, home: Path) -> None:
    """Write the prepared model's files. Each is renamed into place, since another process may be doing the same."""
    import tempfile

    from dotmem.cache.index.conversion import convert  # brings in model2vec, which `locate` does without

    with tempfile.TemporaryDirectory(prefix=".", dir=folders.private_dir(home)) as scratch:
        try:
            convert(source, Path(scratch))
        except OSError:
            raise
        except Exception as error:  # safetensors and tokenizers raise plain Exception
            raise DotmemError(f"{name} is not a usable model2vec model: {one_line(str(error), 200)}") from error
        sizes = {file.name: file.stat().st_size for file in Path(scratch).iterdir()}
        for file in sizes:
            folders.replace(Path(scratch, file), home / file)
    folders.write_state(home / SIZES, sizes)


def _is_off(name: str) -> bool:
    return name.strip().lower() in ("", "none")


def _local_folder(name: str) -> Path | None:
    """Return the folder that the setting names, or None if it names a model on the hub."""
    path = os.path.expanduser(name)
    if os.path.isabs(path) or path.startswith(".") or os.path.isdir(path):
        return Path(os.path.realpath(path))
    return None


def _prepared_folder(name: str) -> Path:
    """Return where the prepared model belongs. The name depends on the source's files, so a changed model is new."""
    identity = f"{FORMAT} {name}"
    if source := _local_folder(name):
        files = [*source.glob("*.json"), *source.glob("*.safetensors"), *source.glob("0_StaticEmbedding/*")]
        states = sorted((file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in files if file.is_file())
        name, identity = source.name, f"{FORMAT} {source} {states}"
    label = "".join(letter if letter.isalnum() else "-" for letter in name[-60:])
    return Path(folders.cache_dir(), "models", f"{label}-{zlib.crc32(os.fsencode(identity)):08x}")


def _downloaded_earlier(name: str) -> Path:
    """Return the hub's own copy of a model that was once prepared, so that an upgrade needs no download."""
    home = _prepared_folder(name)
    label = home.name.rpartition("-")[0]
    if any(home.parent.glob(f"{label}-*")):  # or every search without a model would wait for this import
        import huggingface_hub

        with suppress(OSError, ValueError):
            return Path(huggingface_hub.snapshot_download(name, allow_patterns=HUB_FILES, local_files_only=True))
    raise DotmemError(f"The embedding model {name} has not been downloaded yet. `dotmem init` downloads it.")


def _download(name: str, progress: bool) -> Path:
    """Return the folder of a model from the Hugging Face hub. Offline, an earlier download will do."""
    import huggingface_hub
    from huggingface_hub.utils.tqdm import disable_progress_bars

    if not progress:
        disable_progress_bars()
    try:
        try:
            token = _token_for(name)  # It also tries the hub, as a download would retry for minutes when offline.
        except Exception as unreachable:
            try:
                return Path(huggingface_hub.snapshot_download(name, allow_patterns=HUB_FILES, local_files_only=True))
            except OSError:
                raise unreachable from None
        return Path(huggingface_hub.snapshot_download(name, allow_patterns=HUB_FILES, token=token))
    except Exception as error:  # the hub's errors and those of its HTTP client share no base
        raise DotmemError(f"Could not download the embedding model {name}: {one_line(str(error), 200)}") from error


def _token_for(name: str) -> bool | None:
    """Return False for a public model, which an expired token would be refused, and None to send the user's token."""
    from huggingface_hub import errors, model_info

    try:
        return None if model_info(name, timeout=HUB_TIMEOUT, token=False).gated else False
    except errors.HfHubHTTPError:  # It may be private.
        model_info(name, timeout=HUB_TIMEOUT)
        return None

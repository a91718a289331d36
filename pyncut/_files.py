"""Writing files so that a crash never leaves half of one, and reading arrays from any file."""

from __future__ import annotations

import os
import secrets
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pyncut._runtime import require_memory


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a temporary name beside `path`, with its suffix, and rename it to `path` on success."""
    target = Path(path)
    temporary = target.with_name(f".{secrets.token_hex(8)}{target.suffix}")
    try:
        yield temporary
        temporary.replace(target)
    except OSError as error:
        if temporary.name in str(error.filename):  # The caller has never seen that name.
            raise OSError(error.errno, error.strerror, os.fspath(path)) from None
        raise
    finally:
        with suppress(OSError):
            temporary.unlink()


@contextmanager
def reading_archive(
    path: str | os.PathLike[str], kind: str, version: int
) -> Iterator[zipfile.ZipFile]:
    """Open an ``.npz`` of one format. What fails in the block is a ValueError that names it."""
    with open(path, "rb") as file:
        try:
            with zipfile.ZipFile(file) as archive:
                if (found := int(read_array(archive, "format", np.int64, 0))) != version:
                    raise ValueError(f"it has format {found}; upgrade pyncut to read it")
                yield archive
        except MemoryError:
            raise
        except Exception as error:  # Zip, zlib and NumPy share no class of error.
            raise ValueError(f"{path} is not a usable {kind}: {error}") from error


def read_array(
    archive: zipfile.ZipFile, name: str, dtype: type[np.generic], ndim: int
) -> NDArray[Any]:
    """Read one array of an ``.npz``. Unlike ``numpy.load``, do not trust its header's size."""
    if f"{name}.npy" not in archive.namelist():
        raise ValueError(f"it has no array named {name}")
    entry = archive.getinfo(f"{name}.npy")
    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise ValueError(f"{name} is compressed in a way that NumPy does not use")
    require_memory(2 * entry.file_size, f"reading {archive.filename}", "it may be damaged")
    with archive.open(entry) as member:
        np.lib.format.read_magic(member)
        shape, is_fortran, stored = np.lib.format.read_array_header_1_0(member)
        if stored.newbyteorder("=") != dtype or len(shape) != ndim:
            raise ValueError(f"{name} must be {ndim}-D {dtype.__name__}, got {stored} {shape}")
        flat = np.frombuffer(member.read(entry.file_size), stored)
    return np.asarray(flat.reshape(shape, order="F" if is_fortran else "C"), dtype, order="C")

"""Running a command on each image among files and folders."""

from __future__ import annotations

import importlib.resources
import itertools
import os
import sys
import unicodedata
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from pyncut._io import IMAGE_SUFFIXES, is_own_png, read_image

#: Given an image and one path for each ending, writes the results.
Process = Callable[[NDArray[Any], Sequence[Path]], None]


def run_on_images(
    inputs: Sequence[Path],
    output: Path,
    endings: Sequence[str],
    process: Process,
    *,
    demo: bool = False,
) -> int:
    """Call ``process(image, [output / (NAME + ending), ...])`` for each image.

    An input that fails is named on standard error and skipped. Returns the exit status: 0 if
    nothing failed, otherwise 1.
    """
    from tqdm import tqdm

    if not inputs and not demo:
        raise ValueError("give at least one image file or folder, or --demo")
    files, n_failed = _gather(inputs, output)
    demos = {_demo_photo(): "demo"} if demo else {}
    names = demos | _result_names(files, output, endings, reserved=demos.values())
    if not names:
        return 1
    make_folder(output)

    n_done = 0
    hidden = None if len(names) > 1 else True  # None: shown only on a terminal.
    with tqdm(names.items(), unit="image", disable=hidden, leave=False) as bar:
        for file, name in bar:
            n_done += _attempt(process, file, [output / (name + ending) for ending in endings])
    if n_done:
        subject = next(iter(names.values())) if len(names) == 1 else "*"
        written = " and ".join(str(output / (subject + ending)) for ending in endings)
        print(_printable(f"Wrote {written}" + (f" ({n_done} of {len(names)})" * (len(names) > 1))))
    return int(n_failed > 0 or n_done < len(names))


def report(level: str, problem: object, file: Path | None = None) -> None:
    """Print an error or a warning as one line on standard error, clear of any progress bar."""
    from tqdm import tqdm

    if isinstance(problem, OSError) and problem.strerror and problem.filename:
        problem = f"{problem.filename2 or problem.filename}: {problem.strerror}"
    text = str(problem) or type(problem).__name__
    if file is not None and f"{file}:" not in text:
        text = f"{file}: {text}"
    line = " ".join(part.strip() for part in text.splitlines())
    tqdm.write(_printable(f"pyncut: {level}: {line}"), file=sys.stderr)


def list_images(folder: Path) -> list[Path]:
    """Return the images directly in a folder, sorted, without hidden files and our own results."""
    return sorted(
        path
        for path in folder.iterdir()
        if path.suffix.lower() in IMAGE_SUFFIXES
        and not (path.name.startswith(".") or path.is_dir() or is_own_png(path))
    )


def _attempt(process: Process, file: Path, targets: Sequence[Path]) -> bool:
    with warnings.catch_warnings():
        warnings.showwarning = lambda message, *_, **__: report("warning", message, file)
        try:
            process(read_image(file), targets)
        except Exception as error:  # Whatever is wrong with one file, the others are still wanted.
            report("error", error, file)
            return False
    return True


def _gather(inputs: Sequence[Path], output: Path) -> tuple[list[Path], int]:
    """Return each file once, and the number of inputs that gave none."""
    found: dict[Path, Path] = {}
    n_failed = 0
    for path in inputs:
        try:
            for file in _expand(path):
                found.setdefault(_place(file), file)
        except (OSError, ValueError) as error:
            report("error", error, path)
            n_failed += 1
    # A second `pyncut segment * -o .` names the results of the first.
    folder = output.resolve()
    fresh = [file for at, file in found.items() if not (at.parent == folder and is_own_png(file))]
    return fresh or list(found.values()), n_failed


def _expand(path: Path) -> list[Path]:
    if not path.exists():
        raise FileNotFoundError("no such file or folder")
    if not path.is_dir():
        return [path]
    if images := list_images(path):
        return images
    raise ValueError("no images in this folder (subfolders and earlier results are left out)")


def _result_names(
    files: Sequence[Path], output: Path, endings: Sequence[str], reserved: Iterable[str]
) -> dict[Path, str]:
    """Give each file the shortest name whose results replace no input and no other result."""
    folder = output.resolve()
    places = [at for file in files for at in (_place(file), Path(os.path.realpath(file)))]
    taken = {_folded(at.name) for at in places if at.parent == folder}
    names: dict[Path, str] = {}

    def claim(name: str) -> bool:
        results = {_folded(name + ending) for ending in endings}
        if free := taken.isdisjoint(results):
            taken.update(results)
        return free

    for name in reserved:
        if not claim(name):
            raise ValueError(f"the results for {name} would replace an input; choose another -o")
    namings: list[Callable[[Path], str]] = [
        lambda file: file.stem,
        lambda file: file.name,
        lambda file: f"{_place(file).parent.name}-{file.name}",
    ]
    for naming in namings:
        wishes = {file: naming(file) for file in files if file not in names}
        counts = Counter(map(_folded, wishes.values()))
        names |= {
            f: name for f, name in wishes.items() if counts[_folded(name)] == 1 and claim(name)
        }
    for file in files:
        if file not in names:
            names[file] = next(filter(claim, (f"{file.name}-{n}" for n in itertools.count(1))))
    return {file: names[file] for file in files}


def make_folder(output: Path) -> None:
    if output.exists() and not output.is_dir():
        raise NotADirectoryError(f"-o must name a folder, but {output} is a file")
    output.mkdir(parents=True, exist_ok=True)
    if not os.access(output, os.W_OK | os.X_OK):
        raise PermissionError(f"cannot write in {output}; choose another -o")


def _demo_photo() -> Path:
    # This one is in scikit-image's wheel; most of its samples are downloaded on first use.
    return Path(str(importlib.resources.files("skimage") / "data" / "coffee.png"))


def _place(file: Path) -> Path:
    """Return where the file's name is, however it was spelled. A link is a file of its own."""
    return file.parent.resolve() / file.name


def _folded(name: str) -> str:
    """Return what decides whether two names collide, on file systems that ignore case."""
    return unicodedata.normalize("NFC", name).casefold()


def _printable(text: str) -> str:
    """Escape the bytes of file names that are not valid UTF-8."""
    return text.encode(errors="backslashreplace").decode()

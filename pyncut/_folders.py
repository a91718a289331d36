"""Running a command on each image among files and folders."""

from __future__ import annotations

import hashlib
import importlib.resources
import itertools
import os
import sys
import unicodedata
import warnings
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from pyncut._io import IMAGE_SUFFIXES, is_own_png, read_image, recorded_source

#: Given an image, one path for each ending, the `source` to record and the image's file, writes the
#: results.
Process = Callable[[NDArray[Any], Sequence[Path], str, Path], None]


def run_on_images(
    inputs: Sequence[Path],
    output: Path,
    endings: Sequence[str],
    process: Process,
    *,
    demo: bool = False,
) -> int:
    """Call ``process(image, [output / (NAME + ending), ...], source, file)`` for each image.

    The first ending is of a PNG, which records the source for them all. An input that fails is
    named on standard error and skipped. Returns the exit status: 0 if nothing failed, otherwise 1.
    """
    from tqdm import tqdm

    if not inputs and not demo:
        raise ValueError("give at least one image file or folder, or --demo")
    files, n_failed = _gather(inputs, output, endings)
    sources = {file: _source(file, output) for file in files}
    demo_photo = _demo_photo() if demo else None
    if demo_photo:
        sources = {demo_photo: "demo"} | sources
    names = _result_names(sources, output, endings, demo_photo)
    if not names:
        return 1
    make_folder(output)

    n_done = 0
    hidden = None if len(names) > 1 else True  # None: shown only on a terminal.
    with tqdm(names.items(), unit="image", disable=hidden, leave=False) as bar:
        for file, name in bar:
            usual = "demo" if file == demo_photo else file.stem
            kept = _in_the_way(output, usual, endings, sources[file])
            if kept:
                report("warning", f"{kept} is not its result and is kept; using {name}.*", file)
            targets = [output / (name + ending) for ending in endings]
            n_done += _attempt(process, file, targets, sources[file])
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


def is_result(file: Path, endings: Sequence[str]) -> bool:
    """Tell whether a file is one of our PNGs, or is named as one that such a PNG speaks for."""
    names = (file.name.removesuffix(each) for each in endings if file.name.endswith(each))
    return is_own_png(file) or any(
        is_own_png(file.with_name(name + endings[0])) for name in names if file.suffix != ".png"
    )


def _attempt(process: Process, file: Path, targets: Sequence[Path], source: str) -> bool:
    with warnings.catch_warnings():
        warnings.showwarning = lambda message, *_, **__: report("warning", message, file)
        try:
            process(read_image(file), targets, source, file)
        except Exception as error:  # Whatever is wrong with one file, the others are still wanted.
            report("error", error, file)
            return False
    return True


def _gather(inputs: Sequence[Path], output: Path, endings: Sequence[str]) -> tuple[list[Path], int]:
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
    fresh = [f for at, f in found.items() if not (at.parent == folder and is_result(f, endings))]
    return fresh or list(found.values()), n_failed


def _expand(path: Path) -> list[Path]:
    if not path.exists():
        raise FileNotFoundError("no such file or folder")
    if not path.is_dir():
        return [path]
    if images := list_images(path):
        return images
    raise ValueError("no images in this folder (subfolders and earlier results are left out)")


def _source(file: Path, output: Path) -> str:
    """Return what marks a file's results: its way from the output folder, hashed to hide it.

    That stays the same when the file is edited, and when both are moved together.
    """
    way = os.path.relpath(_place(file), output.resolve())
    return hashlib.sha256(os.fsencode(way)).hexdigest()[:32]


def _in_the_way(output: Path, name: str, endings: Sequence[str], source: str) -> Path | None:
    """Return a file that results of this name would replace, though it is not from `source`."""
    paths = [output / (name + ending) for ending in endings]
    for path in filter(os.path.lexists, paths):
        if recorded_source(path if path.suffix == ".png" else paths[0]) != source:
            return path
    return None


def _result_names(
    sources: Mapping[Path, str], output: Path, endings: Sequence[str], demo_photo: Path | None
) -> dict[Path, str]:
    """Name each file's results so that they replace nothing but its own earlier ones."""
    folder = output.resolve()
    places = [at for file in sources for at in (_place(file), Path(os.path.realpath(file)))]
    taken = {_folded(at.name) for at in places if at.parent == folder}
    names: dict[Path, str] = {}

    def claim(file: Path, name: str) -> bool:
        results = {_folded(name + ending) for ending in endings}
        if taken.isdisjoint(results) and not _in_the_way(output, name, endings, sources[file]):
            taken.update(results)
            names[file] = name
        return file in names

    def claim_numbered(file: Path, name: str) -> None:
        next(n for n in itertools.count(1) if claim(file, f"{name}-{n}"))

    if demo_photo and not claim(demo_photo, "demo"):
        claim_numbered(demo_photo, "demo")
    namings: list[Callable[[Path], str]] = [
        lambda file: file.stem,
        lambda file: file.name,
        lambda file: f"{_place(file).parent.name}-{file.name}",
    ]
    # A file keeps the name that it has results under, whichever others come with it this time.
    for naming, file in itertools.product(namings, sources):
        earlier = output / (naming(file) + endings[0])
        if file not in names and recorded_source(earlier) == sources[file]:
            claim(file, naming(file))
    for naming in namings:
        wishes = {file: naming(file) for file in sources if file not in names}
        counts = Counter(map(_folded, wishes.values()))
        for file, name in wishes.items():
            if counts[_folded(name)] == 1:
                claim(file, name)
    for file in sources:
        if file not in names:
            claim_numbered(file, file.name)
    return {file: names[file] for file in sources}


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

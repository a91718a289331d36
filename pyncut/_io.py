"""Reading images as a viewer shows them, and writing results as PNG."""

from __future__ import annotations

import io
import logging
import os
from contextlib import suppress
from typing import TYPE_CHECKING, Any, BinaryIO

import numpy as np
from numpy.typing import ArrayLike, NDArray
from PIL import ExifTags, Image, UnidentifiedImageError
from PIL.PngImagePlugin import PngImageFile, PngInfo
from PIL.PpmImagePlugin import PpmImageFile

from pyncut._checks import as_real_array
from pyncut._files import replacing
from pyncut._runtime import require_memory

if TYPE_CHECKING:
    from PIL.ImageFile import ImageFile
    from tifffile import TiffFile

PathLike = str | os.PathLike[str]

_FORMATS = {
    "JPEG": ".jpg .jpeg .jpe .jfif",
    "PNG": ".png",
    "TIFF": ".tif .tiff",
    "BMP": ".bmp",
    "GIF": ".gif",
    "WEBP": ".webp",
    "AVIF": ".avif",
    "JPEG2000": ".jp2",
    "PPM": ".pbm .pgm .ppm .pnm",
}
IMAGE_SUFFIXES = frozenset(" ".join(_FORMATS.values()).split())

_SOFTWARE = "pyncut"
_READ_STACKS = "read it with tifffile.imread, and pass channel_axis (None for a volume)"


def read_image(path: PathLike) -> NDArray[Any]:
    """Read an image file as a viewer would show it.

    The picture is turned upright by its EXIF orientation. Palette and CMYK files become RGB, any
    kind of transparency becomes RGBA, and fewer than 8 bits are spread over 0 to 255. Colour
    profiles are not applied.

    Parameters
    ----------
    path : str or path-like
        A JPEG, PNG, TIFF, BMP, GIF, WebP, AVIF, JPEG 2000 or Netpbm file, whatever its extension.

    Returns
    -------
    ndarray of shape (rows, cols), (rows, cols, 3) or (rows, cols, 4)
        Grey, RGB or RGBA, in native byte order; colours are not multiplied by alpha. PNG, TIFF,
        JPEG 2000 and Netpbm keep their depth: ``uint8``, ``uint16`` and, from TIFF, any other
        integer or floating type. The other formats give ``uint8``.

    Raises
    ------
    OSError
        If the file cannot be opened.
    ValueError
        If it is no image, is damaged, or holds several pages or frames, or exceeds Pillow's limit
        ``PIL.Image.MAX_IMAGE_PIXELS``, which by default refuses 179 megapixels.
    MemoryError
        If its pixels cannot fit in memory.

    Examples
    --------
    >>> from importlib.resources import files
    >>> read_image(files("skimage") / "data" / "coffee.png").shape
    (400, 600, 3)
    """
    if not isinstance(path, str | os.PathLike):
        raise TypeError(f"path must be a file name, got {type(path).__name__}")
    with open(path, "rb") as file:
        try:
            pixels = _decode(file)
        except MemoryError:
            raise
        except Exception as error:  # The decoders share no class of error for a damaged file.
            raise ValueError(f"cannot read {os.fspath(path)}: {error}") from error
    if pixels.shape[2:] == (2,):
        pixels = pixels[..., [0, 0, 0, 1]]
    return np.require(pixels, pixels.dtype.newbyteorder("="), ["C", "W"])


def write_labels(path: PathLike, labels: ArrayLike, source: str = "") -> None:
    """Write labels as the values of a grey PNG: 8 bits if they fit, otherwise 16."""
    array = _as_plane(labels, "labels")
    if array.dtype.kind == "f":
        raise TypeError(f"labels must be integers, got dtype {array.dtype}")
    low, high = int(array.min()), int(array.max())
    if low < 0 or high > 65535:
        raise ValueError(
            f"labels must lie between 0 and 65535 to fit a PNG, got {low} to {high}; "
            "ask for fewer segments, or save the array with numpy.save"
        )
    write_png(path, array.astype(np.uint8 if high < 256 else np.uint16), source)


def write_map(path: PathLike, values: ArrayLike, source: str = "") -> None:
    """Write values in [0, 1] as a 16-bit grey PNG, in which 65535 stands for 1."""
    array = _as_plane(values, "values")
    low, high = array.min(), array.max()
    if not 0 <= low <= high <= 1:
        raise ValueError(f"values must lie between 0 and 1, got {low} to {high}")
    scaled = np.multiply(array, 65535, dtype=np.float32)
    write_png(path, np.rint(scaled, out=scaled).astype(np.uint16), source)


def write_png(path: PathLike, pixels: NDArray[Any], source: str = "") -> None:
    """Write ``uint8`` grey, RGB or RGBA, or ``uint16`` grey, marked for `recorded_source`."""
    text = PngInfo()
    text.add_text("Software", _SOFTWARE)
    text.add_text("Source", source)
    with replacing(path) as temporary:
        # The lowest level, because compressing is most of the time taken to write a large picture.
        Image.fromarray(pixels).save(temporary, "PNG", compress_level=1, pnginfo=text)


def recorded_source(path: PathLike) -> str | None:
    """Return the `source` that `write_png` was given, or None if it did not make this file."""
    with suppress(OSError, SyntaxError, ValueError), PngImageFile(path) as picture:
        if picture.info.get("Software") == _SOFTWARE:
            return str(picture.info.get("Source", ""))
    return None


def is_own_png(path: PathLike) -> bool:
    """Tell whether `write_png` made this file. Only its header is read."""
    return recorded_source(path) is not None


def _as_plane(value: ArrayLike, name: str) -> NDArray[Any]:
    array = as_real_array(value, name)
    if array.ndim != 2:
        raise ValueError(f"{name} must have shape (rows, cols) to fit a PNG, got {array.shape}")
    return array


def _decode(file: BinaryIO) -> NDArray[Any]:
    import tifffile

    try:
        tiff = tifffile.TiffFile(file)
    except tifffile.TiffFileError:
        return _from_pillow(_open(file), file)
    with tiff:
        return _from_tiff(tiff, file)


def _open(file: BinaryIO) -> ImageFile:
    Image.init()
    try:
        return Image.open(file, formats=[name for name in _FORMATS if name in Image.OPEN])
    except UnidentifiedImageError:
        raise ValueError(f"it is damaged, or is none of {', '.join(_FORMATS)}") from None
    except Image.DecompressionBombError:
        raise ValueError("it has more pixels than PIL.Image.MAX_IMAGE_PIXELS allows") from None


def _from_pillow(picture: ImageFile, file: BinaryIO) -> NDArray[Any]:
    # In these two, further frames are previews, or a phone's depth and gain maps.
    if picture.format not in ("TIFF", "MPO") and getattr(picture, "is_animated", False):
        raise ValueError("it is an animation; save the frame you want as an image of its own")
    _require_room(picture.height, picture.width, 4)
    if (deep := _deep_colour(picture, file)) is not None:
        return deep
    # Pillow cuts 16-bit colour to 8 bits, and misses the transparent value of 2- and 4-bit grey.
    needs_libpng = picture.format == "PNG" and (
        picture.tile[0][3] in ("RGB;16B", "RGBA;16B", "LA;16B")
        or (picture.mode != "P" and "transparency" in picture.info)
    )
    picture.load()
    if needs_libpng:
        pixels = _from_libpng(file)
    elif picture.mode.startswith(("I", "F")):
        pixels = np.asarray(picture, dtype=np.float32 if picture.mode == "F" else np.uint16)
    else:
        opaque = "L" if picture.mode in ("1", "L") else "RGB"
        mode = "RGBA" if picture.has_transparency_data else opaque
        pixels = np.asarray(picture if picture.mode == mode else picture.convert(mode))
    # Asked after loading, because Pillow turns a TIFF itself and then drops the tag.
    return _upright(pixels, picture.getexif().get(ExifTags.Base.Orientation))


def _deep_colour(picture: ImageFile, file: BinaryIO) -> NDArray[Any] | None:
    """Read Netpbm or JPEG 2000 colour of more than 8 bits, which Pillow would cut to 8."""
    if picture.format == "PPM" and picture.mode == "RGB":
        _, _, offset, arguments = picture.tile[0]
        if isinstance(arguments, tuple) and (top := arguments[-1]) > 255:
            # The samples are those of a grey file three times as wide, whose depth Pillow keeps.
            magic = "P2" if picture.tile[0][0] == "ppm_plain" else "P5"
            header = f"{magic} {3 * picture.width} {picture.height} {top}\n".encode()
            file.seek(offset)
            grey = io.BytesIO(header + file.read())
            return _from_pillow(PpmImageFile(grey), grey).reshape(picture.height, -1, 3)
    elif picture.format == "JPEG2000" and picture.mode in ("LA", "RGB", "RGBA"):
        import imagecodecs

        file.seek(0)
        data = file.read()
        # Pillow does not tell the depth. It lies 42 bytes into the codestream (ITU-T T.800, A.5.1).
        n_bits = (data[data.index(b"\xff\x4f\xff\x51") + 42] & 0x7F) + 1
        if n_bits > 8:
            pixels: NDArray[Any] = imagecodecs.jpeg2k_decode(data)
            pixels <<= max(16 - n_bits, 0)  # As Pillow scales grey.
            return pixels
    return None


def _from_libpng(file: BinaryIO) -> NDArray[Any]:
    import imagecodecs

    file.seek(0)
    # libpng logs remarks on valid files, such as every interlaced one, and Python would print them.
    logger, silence = logging.getLogger("imagecodecs"), logging.NullHandler()
    logger.addHandler(silence)
    try:
        return imagecodecs.png_decode(file.read())
    finally:
        logger.removeHandler(silence)


def _from_tiff(tiff: TiffFile, file: BinaryIO) -> NDArray[Any]:
    from tifffile import EXTRASAMPLE, PHOTOMETRIC

    # Thumbnails, the levels of a pyramid and transparency masks are not pictures of their own.
    series = [s for s in tiff.series if not (s.keyframe.is_reduced or s.keyframe.is_mask)]
    if not series:
        raise ValueError("it holds no full-size picture")
    page = series[0].keyframe
    n_pages = page.imagedepth * sum(each.size // each.keyframe.size for each in series)
    if n_pages > 1:
        raise ValueError(f"it holds {n_pages} pages, not one picture; {_READ_STACKS}")
    n_colours = {PHOTOMETRIC.MINISWHITE: 1, PHOTOMETRIC.MINISBLACK: 1, PHOTOMETRIC.RGB: 3}.get(
        PHOTOMETRIC(page.photometric)
    )
    if n_colours is None or page.bitspersample < 8:
        return _from_pillow(_open(file), file)  # tifffile does not convert colours.

    if page.extrasamples[:1] in ((EXTRASAMPLE.ASSOCALPHA,), (EXTRASAMPLE.UNASSALPHA,)):
        n_shown = n_colours + 1
    elif n_colours == 3 or page.samplesperpixel == 3:
        n_shown = 3
    elif (n_shown := page.samplesperpixel) > 1:
        raise ValueError(f"it holds {n_shown} channels, not grey or RGB; {_READ_STACKS}")
    _require_room(page.imagelength, page.imagewidth, page.samplesperpixel * page.bitspersample / 8)
    pixels = page.asarray(squeeze=False)  # (planar samples, depth, rows, cols, packed samples)
    pixels = np.moveaxis(pixels[:, 0], 0, -1).reshape(page.imagelength, page.imagewidth, -1)
    if page.extrasamples[:1] == (EXTRASAMPLE.ASSOCALPHA,):
        _divide_by_alpha(pixels[..., :n_shown], page.bitspersample)
    if page.photometric == PHOTOMETRIC.MINISWHITE:
        grey = pixels[..., 0]
        grey[...] = 1 - grey if grey.dtype.kind == "f" else ~grey
    shown = pixels[..., 0] if n_shown == 1 else pixels[..., :n_shown]
    return _upright(shown, page.tags.valueof("Orientation"))


def _divide_by_alpha(pixels: NDArray[Any], n_bits: int) -> None:
    """Undo, in place, the multiplication of the colours by the last channel."""
    is_float = pixels.dtype.kind == "f"
    opaque = 1 if is_float else min(2**n_bits - 1, np.iinfo(pixels.dtype).max)
    partial = (pixels[..., -1] > 0) & (pixels[..., -1] < opaque)
    values = pixels[partial].astype(np.float64)
    colours = values[:, :-1] * opaque / values[:, -1:]
    pixels[partial, :-1] = colours if is_float else np.rint(colours).clip(0, opaque)


def _require_room(rows: int, cols: int, bytes_per_pixel: float) -> None:
    # The decoder's buffer, a converted copy and the upright array can all be alive at once.
    n_bytes = 3 * bytes_per_pixel * rows * cols
    require_memory(n_bytes, f"reading an image of {rows:,} x {cols:,} pixels", "use a smaller copy")


def _upright(pixels: NDArray[Any], orientation: object) -> NDArray[Any]:
    """Undo an EXIF orientation. Like viewers, ignore values other than 2 to 8."""
    if orientation in (5, 6, 7, 8):
        pixels = pixels.swapaxes(0, 1)
    if orientation in (3, 4, 7, 8):
        pixels = pixels[::-1]
    if orientation in (2, 3, 6, 7):
        pixels = pixels[:, ::-1]
    return pixels

import imagecodecs
import numpy as np
import pytest
import tifffile
from numpy.testing import assert_allclose, assert_array_equal
from PIL import ExifTags, Image, ImageOps

from pyncut import _runtime
from pyncut._io import is_own_png, read_image, write_labels, write_map, write_png


def noise(*shape, dtype=np.uint8):
    rng = np.random.default_rng(0)
    if np.dtype(dtype).kind == "f":
        return rng.normal(size=shape).astype(dtype)
    return rng.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype)


def assert_reads_as(path, expected):
    image = read_image(path)
    assert_array_equal(image, expected, strict=True)
    assert image.flags.c_contiguous
    assert image.flags.writeable


def exif(orientation):
    tags = Image.Exif()
    tags[ExifTags.Base.Orientation] = orientation
    return tags


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
@pytest.mark.parametrize("channels", [(), (2,), (3,), (4,)])
def test_png_keeps_its_depth(tmp_path, dtype, channels):
    pixels = noise(5, 7, *channels, dtype=dtype)
    (tmp_path / "a.png").write_bytes(imagecodecs.png_encode(pixels))
    assert_reads_as(tmp_path / "a.png", pixels[..., [0, 0, 0, 1]] if channels == (2,) else pixels)


@pytest.mark.parametrize("dtype", ["u1", "u2", "i2", "i4", "f2", "f4", "f8"])
@pytest.mark.parametrize("channels", [(), (3,), (4,)])
@pytest.mark.parametrize("options", [{"byteorder": ">"}, {"compression": "lzw"}])
def test_tiff_keeps_its_depth(tmp_path, dtype, channels, options):
    pixels = noise(5, 7, *channels, dtype=dtype)
    photometric = "rgb" if channels else "minisblack"
    tifffile.imwrite(tmp_path / "a.tif", pixels, photometric=photometric, **options)
    assert_reads_as(tmp_path / "a.tif", pixels)


def test_planar_inverted_and_one_row_tiff(tmp_path):
    path, pixels = tmp_path / "a.tif", noise(5, 7, 3, dtype=np.uint16)
    tifffile.imwrite(path, np.moveaxis(pixels, -1, 0), photometric="rgb", planarconfig="separate")
    assert_reads_as(path, pixels)
    tifffile.imwrite(path, pixels[:1, :, 0], photometric="miniswhite")
    assert_reads_as(path, 65535 - pixels[:1, :, 0])


@pytest.mark.parametrize("name", ["a.bmp", "a.webp", "a.jp2", "a.ppm", "Été à Paris.PNG"])
def test_lossless_formats(tmp_path, name):
    Image.fromarray(noise(5, 7, 3)).save(tmp_path / name, lossless=True)
    assert_reads_as(tmp_path / name, noise(5, 7, 3))
    assert_reads_as((tmp_path / name).rename(tmp_path / "misnamed.jpg"), noise(5, 7, 3))


def test_16_bit_pgm(tmp_path):
    pixels = noise(5, 7, dtype=np.uint16)
    Image.fromarray(pixels).save(tmp_path / "a.pgm")
    assert_reads_as(tmp_path / "a.pgm", pixels)


@pytest.mark.parametrize("top", [65535, 4369])
@pytest.mark.parametrize("magic", ["P6", "P3"])
def test_16_bit_colour_ppm(tmp_path, magic, top):
    pixels = np.arange(1000, 1048, dtype=np.uint16).reshape(2, 8, 3)
    text = " ".join(map(str, pixels.flat)).encode() + b"\n"
    body = pixels.astype(">u2").tobytes() if magic == "P6" else text
    (tmp_path / "a.ppm").write_bytes(f"{magic}\n# note\n8 2\n{top}\n".encode() + body)
    assert_reads_as(tmp_path / "a.ppm", pixels * (65535 // top))


@pytest.mark.parametrize("n_bits", [12, 16])
@pytest.mark.parametrize("channels", [(), (2,), (3,), (4,)])
@pytest.mark.parametrize("container", ["jp2", "j2k"])
def test_jpeg_2000_keeps_its_depth(tmp_path, container, channels, n_bits):
    stored = noise(5, 7, *channels, dtype=np.uint16) >> (16 - n_bits)
    options = {"codecformat": container, "bitspersample": n_bits, "reversible": True}
    (tmp_path / "a.jp2").write_bytes(imagecodecs.jpeg2k_encode(stored, level=0, **options))
    pixels = stored << (16 - n_bits)
    assert_reads_as(tmp_path / "a.jp2", pixels[..., [0, 0, 0, 1]] if channels == (2,) else pixels)


@pytest.mark.parametrize(("dtype", "unit"), [("u1", 1), ("u2", 257), ("f4", 1 / 255)])
@pytest.mark.parametrize("photometric", ["rgb", "minisblack"])
def test_premultiplied_alpha_is_divided_out(tmp_path, photometric, dtype, unit):
    stored = np.array([[[40, 20, 0, 51], [9, 8, 7, 255], [0, 0, 0, 0]]]) * unit
    shown = np.array([[[200, 100, 0, 51], [9, 8, 7, 255], [0, 0, 0, 0]]]) * unit
    if photometric == "minisblack":
        stored, shown = stored[..., [0, 3]], shown[..., [0, 0, 0, 3]]
    options = {"photometric": photometric, "extrasamples": ["assocalpha"]}
    tifffile.imwrite(tmp_path / "a.tif", stored.astype(dtype), **options)
    assert_allclose(read_image(tmp_path / "a.tif"), shown.astype(dtype), rtol=1e-6, strict=True)


@pytest.mark.parametrize("orientation", range(10))
@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.webp"])
def test_orientation(tmp_path, name, orientation):
    Image.fromarray(noise(5, 7, 3)).save(tmp_path / name, exif=exif(orientation))
    with Image.open(tmp_path / name) as picture:
        assert_reads_as(tmp_path / name, np.asarray(ImageOps.exif_transpose(picture)))


@pytest.mark.parametrize("mode", ["RGB", "CMYK", "P"])
def test_tiff_is_turned_once(tmp_path, mode):
    picture = Image.fromarray(noise(5, 7, 3)).convert(mode)
    picture.save(tmp_path / "a.tif", exif=exif(6))
    assert_reads_as(tmp_path / "a.tif", np.rot90(np.asarray(picture.convert("RGB")), -1))


def test_cmyk_jpeg(tmp_path):
    Image.new("CMYK", (8, 8), (0, 255, 255, 0)).save(tmp_path / "a.jpg")
    assert_allclose(read_image(tmp_path / "a.jpg"), np.full((8, 8, 3), (255, 0, 0)), atol=2)


@pytest.mark.parametrize("name", ["a.png", "a.gif"])
def test_palette_with_and_without_transparency(tmp_path, name):
    picture = Image.fromarray(np.uint8([[0, 1]]))
    picture.putpalette([10, 20, 30, 200, 100, 0])
    picture.save(tmp_path / name)
    assert_reads_as(tmp_path / name, np.uint8([[[10, 20, 30], [200, 100, 0]]]))
    picture.save(tmp_path / name, transparency=1)
    assert_reads_as(tmp_path / name, np.uint8([[[10, 20, 30, 255], [200, 100, 0, 0]]]))


def test_transparent_grey_value(tmp_path):
    Image.fromarray(np.uint16([[300, 700]])).save(tmp_path / "a.png", transparency=700)
    assert_reads_as(tmp_path / "a.png", np.uint16([[[300] * 3 + [65535], [700] * 3 + [0]]]))


@pytest.mark.parametrize("name", ["a.png", "a.tif", "a.pbm"])
def test_one_bit(tmp_path, name):
    Image.fromarray(np.eye(3, dtype=bool)).save(tmp_path / name)
    assert_reads_as(tmp_path / name, 255 * np.eye(3, dtype=np.uint8))


@pytest.mark.parametrize("options", [{}, {"metadata": None}, {"imagej": True, "truncate": True}])
def test_a_stack_is_refused(tmp_path, options):
    tifffile.imwrite(tmp_path / "a.tif", noise(6, 5, 7), **options)
    with pytest.raises(ValueError, match=r"6 pages.*tifffile\.imread"):
        read_image(tmp_path / "a.tif")


def test_a_thumbnail_is_no_page_but_another_picture_is(tmp_path):
    path = tmp_path / "a.tif"
    tifffile.imwrite(path, noise(20, 30))
    tifffile.imwrite(path, noise(5, 7), append=True, subfiletype=1)
    assert_reads_as(path, noise(20, 30))
    tifffile.imwrite(path, noise(9, 9), append=True)
    with pytest.raises(ValueError, match="2 pages"):
        read_image(path)


def test_many_channels_are_refused(tmp_path):
    path = tmp_path / "a.tif"
    tifffile.imwrite(path, noise(8, 9, 5), photometric="minisblack", planarconfig="contig")
    with pytest.raises(ValueError, match="5 channels"):
        read_image(path)


def test_an_animation_is_refused_but_a_phone_photo_with_a_second_picture_is_not(tmp_path):
    first, second = Image.new("L", (8, 8), 0), Image.new("L", (8, 8), 255)
    first.save(tmp_path / "a.gif", save_all=True, append_images=[second])
    with pytest.raises(ValueError, match="animation"):
        read_image(tmp_path / "a.gif")
    first.save(tmp_path / "a.jpg", "MPO", save_all=True, append_images=[second])
    assert_reads_as(tmp_path / "a.jpg", np.asarray(first))


@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.tif"])
def test_memory_limits_the_size(tmp_path, monkeypatch, name):
    Image.new("RGB", (100, 80)).save(tmp_path / name)
    monkeypatch.setattr(_runtime, "_memory_limit", lambda: 10_000)
    with pytest.raises(MemoryError, match="80 x 100"):
        read_image(tmp_path / name)


@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.tif", "a.webp"])
@pytest.mark.parametrize("n_bytes", [0, 5, 1000])
def test_a_damaged_file_is_named(tmp_path, name, n_bytes):
    path = tmp_path / name
    Image.fromarray(noise(64, 64, 3)).save(path)
    path.write_bytes(path.read_bytes()[:n_bytes])
    with pytest.raises(ValueError, match=f"cannot read .*{name}"):
        read_image(path)


def test_bad_paths(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"nothing\.png"):
        read_image(tmp_path / "nothing.png")
    with pytest.raises(TypeError, match="path must be a file name"):
        read_image(noise(2, 2))


@pytest.mark.parametrize(("top", "dtype"), [(255, np.uint8), (256, np.uint16), (65535, np.uint16)])
def test_labels_are_written_as_values(tmp_path, top, dtype):
    write_labels(tmp_path / "a.png", np.int32([[0, 1, top]]))
    assert_reads_as(tmp_path / "a.png", dtype([[0, 1, top]]))


def test_maps_are_written_in_16_bits(tmp_path):
    write_map(tmp_path / "a.png", np.float32([[0, 0.25, 1]]))
    assert_reads_as(tmp_path / "a.png", np.uint16([[0, 16384, 65535]]))


@pytest.mark.parametrize(
    ("write", "array", "message"),
    [
        (write_labels, [[65536]], "between 0 and 65535"),
        (write_labels, [[-1]], "between 0 and 65535"),
        (write_labels, [[[1]]], "shape"),
        (write_map, [[1.5]], "between 0 and 1"),
        (write_map, [[np.nan]], "between 0 and 1"),
    ],
)
def test_what_does_not_fit_is_refused(tmp_path, write, array, message):
    with pytest.raises(ValueError, match=message):
        write(tmp_path / "a.png", array)
    assert not any(tmp_path.iterdir())


def test_a_failed_write_keeps_the_old_file(tmp_path):
    write_png(tmp_path / "a.png", noise(5, 7))
    with pytest.raises(OSError, match="cannot write"):
        write_png(tmp_path / "a.png", noise(5, 7, dtype=np.float32))
    assert [path.name for path in tmp_path.iterdir()] == ["a.png"]
    assert_reads_as(tmp_path / "a.png", noise(5, 7))


def test_own_files_are_recognized(tmp_path):
    write_png(tmp_path / "ours.png", noise(5, 7))
    Image.fromarray(noise(5, 7)).save(tmp_path / "theirs.png")
    (tmp_path / "empty.png").touch()
    assert [path.name for path in tmp_path.iterdir() if is_own_png(path)] == ["ours.png"]

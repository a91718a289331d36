import numpy as np
import pytest
from numpy.testing import assert_array_equal

from pyncut import ContourModel, detect_contours
from pyncut.contours.learned import shipped_model
from pyncut.contours.network import Layer, kernel_shapes

from helpers import quad


def test_a_model_survives_its_file(tmp_path):
    shipped_model().save(tmp_path / "model.npz")
    assert (tmp_path / "model.npz").stat().st_size < 1_000_000
    model = ContourModel.load(tmp_path / "model.npz")
    assert_array_equal(detect_contours(quad(), method=model), detect_contours(quad()))
    with pytest.raises(ValueError, match="grey and RGB"):
        detect_contours(np.ones((5, 5, 5)), method=model, channel_axis=None)


@pytest.mark.parametrize(
    ("name", "damage", "words"),
    [
        ("format", lambda _: 2, "format 2; upgrade"),
        ("kernels", lambda kernels: kernels[:-1], "not a usable"),
        ("biases", lambda biases: biases * np.nan, "not finite"),
        ("layers", lambda layers: layers + np.array([1, 0, 0, 0, 0, 0, 0]), "not a usable"),
    ],
)
def test_a_damaged_model_is_refused(tmp_path, name, damage, words):
    shipped_model().save(tmp_path / "model.npz")
    with np.load(tmp_path / "model.npz") as archive:
        arrays = dict(archive)
    np.savez(tmp_path / "model.npz", **{**arrays, name: damage(arrays[name])})
    with pytest.raises(ValueError, match=words):
        ContourModel.load(tmp_path / "model.npz")


def reloaded(path, *layers):
    shapes = kernel_shapes(layers)
    kernels = tuple(np.zeros(shape, np.float32) for shape in shapes)
    biases = tuple(np.zeros(shape[-1], np.float32) for shape in shapes)
    ContourModel(layers, kernels, biases).save(path)
    return ContourModel.load(path)


def test_another_architecture_loads_and_runs(tmp_path):
    layers = Layer(0, 8), Layer(1, 24, stride=2), Layer(2, 8, skip=1, upsample=True), Layer(3, 4)
    model = reloaded(tmp_path / "model.npz", *layers)
    assert detect_contours(quad()[:37], method=model).shape == (37, 64)


@pytest.mark.parametrize(
    ("layers", "words"),
    [
        ([Layer(0, 4, stride=2)], "one value per pixel"),
        ([Layer(0, 8)], "one value per pixel"),
        ([Layer(0, 8), Layer(1, 16, skip=1), Layer(2, 4)], "layer 2 differs from its skip"),
        ([Layer(0, 8), Layer(1, 8, stride=2, skip=1), Layer(1, 4)], "layer 2 differs"),
        ([Layer(0, 8, stride=3), Layer(0, 4)], "resolution of layer 1"),
        ([Layer(0, 5), Layer(1, 4)], "multiple of"),
        ([Layer(0, 4, size=2)], "odd size"),
        ([Layer(0, 4, stride=0)], "a stride"),
        ([Layer(0, 4, dilation=0)], "dilation"),
        ([Layer(0, 4, skip=1)], "does not come before"),
    ],
)
def test_an_inconsistent_table_of_layers_is_refused(tmp_path, layers, words):
    with pytest.raises(ValueError, match=words):
        reloaded(tmp_path / "model.npz", *layers)


@pytest.mark.parametrize("name", ["absent/model.npz", "file/model.npz", "folder"])
def test_a_failed_save_names_the_file_that_was_asked_for(tmp_path, name):
    (tmp_path / "file").touch()
    (tmp_path / "folder").mkdir()
    with pytest.raises(OSError, match=f"{name}'$") as caught:
        shipped_model().save(tmp_path / name)
    assert caught.value.filename == str(tmp_path / name)
    assert len(list(tmp_path.iterdir())) == 2

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

import pyncut
from pyncut import cli, datasets, metrics
from pyncut._runtime import make_context
from pyncut.contours.learned import predict, shipped_model
from pyncut.training import train_contours

from helpers import QUADRANTS, photo, quad

torch = pytest.importorskip("torch")


@pytest.fixture
def folder(tmp_path):
    for name, array in [("images", quad()), ("truth", QUADRANTS.astype(np.uint8))]:
        (tmp_path / name).mkdir()
        Image.fromarray(array).save(tmp_path / name / "quad.png")
    return tmp_path


def test_the_core_computes_what_pytorch_does(simd):
    from pyncut.training.module import ContourModule

    torch.manual_seed(0)
    module, pixels = ContourModule(), photo()[:96].astype(np.float32) / 255
    batch = torch.from_numpy(pixels).permute(2, 0, 1)[None]
    with torch.no_grad():
        for norm in module.norms:
            norm.momentum = 1
        module(batch)  # Gives the normalizations something to fold in.
        expected = module.eval()(batch).sigmoid()[0, 0].numpy()
    assert expected.std() > 0.02
    assert_allclose(predict(module.export(), pixels, make_context(2, None)), expected, atol=1e-4)


def test_the_command_learns_from_a_users_folder(folder):
    output = folder / "new" / "model.npz"
    options = ["-o", str(output), "--steps", "120", "--threads", "1"]
    assert cli.main(["train", "contours", str(folder), *options]) == 0
    assert list(output.parent.iterdir()) == [output]
    contours = pyncut.detect_contours(quad(), method=pyncut.ContourModel.load(output))
    assert metrics.boundary_scores(contours, QUADRANTS, tolerance=2).ods > 0.8


def test_a_stopped_run_resumes_to_the_same_weights(folder, monkeypatch):
    monkeypatch.setattr("pyncut.training.fit.CHECKPOINT_STEPS", 2)
    samples, options = (
        datasets.load(folder),
        {"n_steps": 4, "n_threads": 1, "checkpoint": folder / "state"},
    )
    with pytest.raises(ZeroDivisionError):
        train_contours(samples, progress=lambda done: 1 / (done < 0.7), **options)
    with pytest.raises(ValueError, match="another run"):
        train_contours(samples, seed=1, **options)

    shares = []
    resumed = train_contours(samples, progress=shares.append, **options)
    assert shares == [0.75, 1]
    assert_array_equal(
        resumed.kernels[3], train_contours(samples, n_steps=4, n_threads=1).kernels[3]
    )


def train(folder, output):
    options = ["-o", str(folder / output), "--steps", "1", "--threads", "1"]
    return cli.main(["train", "contours", str(folder), *options])


def test_the_command_replaces_only_a_model(folder, capsys):
    before = (folder / "images/quad.png").read_bytes()
    assert train(folder, "images/quad.png") == 1
    assert "not a contour model" in capsys.readouterr().err
    assert (folder / "images/quad.png").read_bytes() == before

    shipped_model().save(folder / "model.npz")
    before = (folder / "model.npz").read_bytes()
    assert train(folder, "model.npz") == 0
    assert capsys.readouterr().out.startswith("Truth: 1 segmentation per photo\n")
    assert (folder / "model.npz").read_bytes() != before


@pytest.mark.parametrize(
    "write",
    [
        lambda path: path.touch(),
        lambda path: path.write_text("junk\n"),
        lambda path: path.write_bytes(b"PK\3\4 cut short"),
        lambda path: torch.save({"other": 1}, path),
    ],
)
def test_a_damaged_checkpoint_is_named(folder, capsys, write):
    write(folder / "model.npz.checkpoint")
    assert train(folder, "model.npz") == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert "model.npz.checkpoint is damaged, or is no checkpoint; delete the file" in line

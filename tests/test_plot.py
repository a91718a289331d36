import sys
from types import SimpleNamespace

import numpy as np
import pytest
from matplotlib import pyplot
from numpy.testing import assert_array_equal

from pyncut import plot
from pyncut._draw import overlay


@pytest.fixture(autouse=True)
def _off_screen():
    pyplot.switch_backend("agg")
    yield
    pyplot.close("all")


def embedding(grid_shape):
    vectors = np.random.default_rng(0).normal(size=(60, 5))
    return SimpleNamespace(values=np.arange(5) / 8, vectors=vectors, grid_shape=grid_shape)


def shown(ax):
    ax.figure.canvas.draw()
    return ax.images[0].get_array()


@pytest.mark.parametrize(("own", "given"), [((6, 10), None), (None, (6, 10))])
def test_each_eigenvector_has_a_panel(own, given):
    result = embedding(own)
    panels = plot.eigenvectors(result, given).axes
    assert len(panels) == 5
    assert "0.375" in panels[3].get_title()
    assert_array_equal(shown(panels[3]) > 0, result.vectors[:, 3].reshape(6, 10) > 0)


def test_a_volume_shows_its_middle_plane():
    result = embedding((3, 4, 5))
    (panel,) = plot.eigenvectors(result, n_vectors=1).axes
    assert_array_equal(shown(panel) > 0, result.vectors[20:40, 0].reshape(4, 5) > 0)


def test_a_graph_without_a_grid_is_drawn_by_node():
    result = embedding(None)
    assert_array_equal(plot.eigenvectors(result).axes[1].lines[0].get_ydata(), result.vectors[:, 1])


def test_segments_and_contours_draw_where_asked():
    labels = 1 + np.tri(8, dtype=int)
    _, (left, right) = pyplot.subplots(1, 2)
    assert plot.segments(labels, labels, left) is left
    assert_array_equal(shown(left), overlay(labels, labels))
    assert plot.contours(np.eye(8) / 2, ax=right) is right
    assert right.images[0].get_clim() == (0, 0.5)
    assert plot.contours(np.zeros((8, 8))).figure is not right.figure


def test_bad_shapes():
    with pytest.raises(ValueError, match="shape must hold the 60 nodes"):
        plot.eigenvectors(embedding(None), (7, 7))
    with pytest.raises(ValueError, match="map must have shape"):
        plot.contours(np.zeros((2, 2, 2)))


def test_a_missing_matplotlib_names_the_remedy(monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    with pytest.raises(ImportError, match="pip install matplotlib"):
        plot.contours(np.eye(2))

"""Which pixel is in front of which: from a depth map, or from the junctions of contours."""

from __future__ import annotations

import itertools
import math
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pyncut._checks import as_contour_map, as_count, as_positive, as_real_array
from pyncut._runtime import require_memory

if TYPE_CHECKING:
    from scipy.sparse import csr_array

#: Related pixels lie this far from a jump in depth, clear of the weak pixels on its contour.
_CLEARANCE = 2

_N_RAYS = 72
_MOST_BAR_BEND = math.radians(30)
_LEAST_CORNER_BEND = math.radians(40)
_LEAST_CURVE_BEND = math.radians(8)
_CLEAR_LEAD = math.radians(50)
_LEAST_OPENING = math.radians(25)

# At radius 5, a pixel's links weigh 80, and so do those across a pixel's length of open ground.
# A contour of a fifth of the largest strength lets 11 through, and the cues must outweigh that.
_JUMP_WEIGHT, _T_WEIGHT, _BEND_WEIGHT = 30, 500, 300


def depth_relations(depth: ArrayLike, *, step: float | None = None) -> csr_array:
    """Relate the pixels on the two sides of each jump in a depth map.

    Parameters
    ----------
    depth : (rows, cols) or (planes, rows, cols) array
        Larger is farther, so negate a disparity. NaN and infinity are unknown.
    step : float, optional
        The least difference between two neighbours that is a jump and no slope. By default 2% of
        the map's range, or 8 times the median difference along an axis if that is more.

    Returns
    -------
    (n, n) sparse array
        30 at ``[p, q]`` if pixel p is in front of q: one such pair for each two neighbours across a
        jump. That suits `intervening_contour_affinity` at its default radius; for `depth_cut` on a
        graph with far fewer links, scale it down.

    Examples
    --------
    >>> depth_relations([[5, 5, 5, 1, 1, 1]]).nonzero()
    (array([5], dtype=int32), array([0], dtype=int32))
    """
    array = as_real_array(depth, "depth")
    if array.ndim not in (2, 3):
        raise ValueError(
            f"depth must have shape (rows, cols) or (planes, rows, cols), got {array.shape}"
        )
    require_memory(64 * array.size, f"a depth map of shape {array.shape}", "scale it down")
    known = np.isfinite(array)
    if not known.any():
        raise ValueError("depth has no finite value")
    values = np.where(known, array.astype(float), np.nan)
    rises = [np.diff(values, axis=axis) for axis in range(values.ndim)]
    if step is None:
        sizes = [np.abs(rise[np.isfinite(rise)]) for rise in rises]
        slope = max((float(np.median(each)) for each in sizes if len(each)), default=0)
        step = max(0.02 * float(np.ptp(values[known])), 8 * slope)
    else:
        step = as_positive(step, "step")

    pairs, flat = [], values.ravel()
    for axis, rise in enumerate(rises):
        places = np.argwhere(np.abs(rise) > step)
        sides = (
            places
            + np.multiply.outer([-_CLEARANCE, 1 + _CLEARANCE], np.arange(values.ndim) == axis)[
                :, None
            ]
        )
        first, second = (
            np.ravel_multi_index(tuple(side.T), values.shape, mode="clip") for side in sides
        )
        gaps = flat[second] - flat[first]
        held = gaps * np.sign(rise[tuple(places.T)]) > step
        pairs.append(np.where(gaps > 0, [first, second], [second, first])[:, held])
    near, far = np.hstack(pairs)
    return _matrix(near, far, np.full(len(near), float(_JUMP_WEIGHT)), values.size)


def junction_relations(contours: ArrayLike, *, radius: int = 12, level: float = 0.2) -> csr_array:
    """Relate the pixels around each T-junction and bend of a contour map.

    Where one contour ends on another, the region beyond the unbroken one is in front of the two
    beside the stem. That leaves open how those two lie, so a weaker cue is added: the inside of a
    corner or curve is in front of its outside, the more surely the more it turns.

    Parameters
    ----------
    contours : (rows, cols) array
        Thin contours, finite and not negative, in any unit.
    radius : int
        How far, in pixels, the arms of a junction must run straight; at least 6. The inner third
        is not looked at, because detectors are unsure there.
    level : float
        The least strength of an arm, as a share of the map's largest value.

    Returns
    -------
    (n, n) sparse array
        The evidence at ``[p, q]`` that pixel p is in front of q, on the scale of `depth_relations`.

    Examples
    --------
    >>> contours = np.zeros((40, 40))
    >>> contours[20] = contours[20:, 20] = 1
    >>> near, far = junction_relations(contours).nonzero()
    >>> bool((near // 40 < 20).all() and (far // 40 > 20).all())
    True
    """
    from scipy import ndimage

    strengths = as_contour_map(contours)[0]
    if strengths.ndim != 2:
        raise ValueError(f"contours must have shape (rows, cols), got {strengths.shape}")
    radius = as_count(radius, "radius", least=6)
    if as_positive(level, "level") > 1:
        raise ValueError(
            f"level is a share of the largest value, and may be at most 1; got {level}"
        )
    thin = strengths >= level
    wide = ndimage.maximum_filter(thin, 3)
    inner = np.zeros_like(wide)
    inner[radius:-radius, radius:-radius] = True
    centres = np.flatnonzero(inner & wide)
    if not len(centres):
        return _matrix(centres, centres, np.empty(0), wide.size)
    require_memory(
        8 * _N_RAYS * len(centres), f"a contour map of shape {wide.shape}", "scale it down"
    )

    def steps(angles: NDArray[np.float64], distance: float) -> NDArray[np.intp]:
        rows, cols = np.rint(distance * np.array([np.sin(angles), np.cos(angles)])).astype(np.intp)
        return np.asarray(rows * wide.shape[1] + cols)

    # An arm is a run of directions along which the contour is unbroken.
    rays = np.ones((_N_RAYS, len(centres)), bool)
    for distance in np.linspace(radius / 3, radius, 5):
        for ray, step in zip(
            rays, steps(2 * np.pi * np.arange(_N_RAYS) / _N_RAYS, distance), strict=True
        ):
            ray &= wide.ravel()[centres + step]
    rays |= np.roll(rays, 1, axis=0) & np.roll(rays, -1, axis=0)  # Rounding may skip one.
    starts, stops = (rays & ~np.roll(rays, 1, axis=0)).T, (rays & ~np.roll(rays, -1, axis=0)).T
    n_arms = starts.sum(axis=1)

    # Beside a junction, some of its arms look like a junction of fewer.
    def claim(at: NDArray[np.intp]) -> NDArray[np.bool_]:
        seen = np.zeros(wide.shape, bool)
        seen.ravel()[at] = True
        inner[ndimage.maximum_filter(seen, radius + 1)] = False
        return seen

    claim(centres[n_arms > 3])
    found = []
    for count in (3, 2):
        chosen = n_arms == count
        middles, openings = _sectors(starts[chosen], stops[chosen], count)
        widest = openings[:, -1]
        if count == 3:
            # Where the stem grazes the bar, either of two sectors could be the straight one.
            clarity = ((widest - openings[:, 1] - _LEAST_OPENING) / _CLEAR_LEAD).clip(0, 1)
            weights = _T_WEIGHT * clarity * (np.abs(widest - np.pi) < _MOST_BAR_BEND)
            sides = [(2, 0), (2, 1)]
        else:
            # From beside a straight contour, its two arms seem to bend a little.
            least = np.where(thin.ravel()[centres[chosen]], _LEAST_CURVE_BEND, _LEAST_CORNER_BEND)
            weights = _BEND_WEIGHT * (widest - np.pi) * (widest - np.pi > least) / radius
            sides = [(0, 1)]
        kept = (weights > 0) & (openings[:, 0] > _LEAST_OPENING) & inner.ravel()[centres[chosen]]
        at, middles, weights = centres[chosen][kept], middles[kept], weights[kept]
        if count == 3:
            # Several pixels see each junction, and share its weight; what few see is doubtful.
            junction = ndimage.label(ndimage.maximum_filter(claim(at), 3))[0].ravel()[at]
            weights /= np.maximum(np.bincount(junction), 4)[junction]
        for (near, far), share in itertools.product(sides, (0.75, 1)):
            pair = [at + steps(middles[:, side], share * radius) for side in (near, far)]
            clear = ~wide.ravel()[pair[0]] & ~wide.ravel()[pair[1]]
            found.append((pair[0][clear], pair[1][clear], weights[clear]))
    nearer, farther, evidence = map(np.concatenate, zip(*found, strict=True))
    return _matrix(nearer, farther, evidence, wide.size)


def _sectors(
    starts: NDArray[np.bool_], stops: NDArray[np.bool_], count: int
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Return the direction and opening of the sectors between `count` arms, the narrowest first."""
    first, last = (np.nonzero(ends)[1].reshape(-1, count) for ends in (starts, stops))
    last = np.where(last[:, :1] < first[:, :1], np.roll(last, -1, axis=1), last)
    arms = (first + (last - first) % _N_RAYS / 2) * (2 * np.pi / _N_RAYS)
    openings = (np.roll(arms, -1, axis=1) - arms) % (2 * np.pi)
    order = np.argsort(openings, axis=1, kind="stable")
    return np.take_along_axis(arms + openings / 2, order, 1), np.take_along_axis(openings, order, 1)


def _matrix(
    near: NDArray[np.intp], far: NDArray[np.intp], weights: NDArray[np.float64], n: int
) -> csr_array:
    from scipy.sparse import csr_array

    return csr_array((weights, (near.astype(np.int32), far.astype(np.int32))), (n, n))

"""Round islands packed into the shape of a screen, with similar ones side by side."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from pagekin._utils.arrays import Floats

Points = NDArray[np.complexfloating]

# Every number in this file is a judgement, made by looking at the maps of real sites.
STEPS = 150
CROWD = 40  # more islands than this are drawn in more gently, or they would crush those in the middle
ATTRACTION = 0.13  # how much of the way to its likes an island goes in a step
GRAVITY = 0.13  # and how much of the way to the middle
STRETCHES = (1.5, 2.5, 4.5)  # how much weaker gravity is sideways: whichever best fills a screen
WIDTH_TO_HEIGHT = 1.5


def arrange(radii: Floats, likeness: Floats, *, last_apart: bool) -> Floats:
    """The centre of each island. None overlaps another, and the last may be set apart, at the side."""
    packed = slice(-1 if last_apart and len(radii) > 1 else None)
    layouts = [_packed(radii[packed], likeness[packed, packed], stretch) for stretch in STRETCHES]
    if packed.stop:
        layouts = [whole for layout in layouts for whole in _with_last_beside(layout, radii)]
    centres = min(layouts, key=lambda layout: _screen_height(layout, radii))
    return np.column_stack([centres.real, centres.imag])


def _screen_height(centres: Points, radii: Floats) -> float:
    """The height of the smallest screen that shows every island."""
    width, height = ((axis + radii).max() - (axis - radii).min() for axis in (centres.real, centres.imag))
    return max(width / WIDTH_TO_HEIGHT, height)


def _with_last_beside(others: Points, radii: Floats) -> Iterator[Points]:
    """The last island brought in from the right until it touches, at each of several heights."""
    for y in np.linspace(others.imag.max(), others.imag.min(), 7):
        room = (radii[:-1] + radii[-1]) ** 2 - (others.imag - y) ** 2
        x = (others.real + np.sqrt(room.clip(0))).max(where=room >= 0, initial=0)
        yield np.append(others, x + 1j * y)


def _packed(radii: Floats, likeness: Floats, stretch: float) -> Points:
    """Let likes attract and islands jostle, ever more gently."""
    if len(radii) == 1:
        return np.zeros(1, complex)
    ties = likeness**2
    np.fill_diagonal(ties, 0)
    ties /= ties.sum(axis=1, keepdims=True) + 1e-9
    ties = (ties + ties.T) / 2
    reach = radii[:, None] + radii
    give = radii**2 / (radii[:, None] ** 2 + radii**2)  # the smaller of two moves the more

    centres = _spectral_start(ties) * np.sqrt((radii**2).sum())
    for heat in np.linspace(1, -0.3, STEPS).clip(0) * min(1, CROWD / len(radii)):
        pull = np.einsum("ij,j->i", ties, centres) - ties.sum(axis=1) * centres
        centres += heat * (ATTRACTION * pull - GRAVITY * (centres.real / stretch + 1j * centres.imag))
        for _ in range(2):
            offsets = centres[:, None] - centres
            overlap = (reach / (np.abs(offsets) + 1e-9) - 1).clip(0)
            centres += 0.8 * (offsets * (give * overlap)).sum(axis=1)

    distances = np.abs(centres[:, None] - centres)
    np.fill_diagonal(distances, np.inf)
    return (centres - centres.mean()) * (reach / distances).max()  # undoes what overlap is left


def _spectral_start(ties: Floats) -> Points:
    """The ties' two main eigenvectors, each spread evenly over its side of a screen."""
    count = len(ties)
    joined = ties + 0.1 / count  # so that the graph is in one piece
    roots = np.sqrt(joined.sum(axis=1))
    vectors = np.linalg.eigh(joined / np.outer(roots, roots))[1] / roots[:, None]
    ranks = vectors[:, [-2, -min(3, count)]].round(6).argsort(axis=0, kind="stable").argsort(axis=0)
    x, y = ((ranks + 0.5) / count * 2 - 1).T
    return WIDTH_TO_HEIGHT * x + 1j * y

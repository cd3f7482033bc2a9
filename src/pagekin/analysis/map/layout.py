"""Where each page lies on the map.

Each cluster is a round island, set down beside those that it most resembles. An island's evenly
spaced slots are shared out by halving its pages along their main direction of difference, again
and again, so that similar pages are neighbours and no page hides another.

Products use `einsum`, whose sums, unlike those of BLAS, do not vary with the number of threads.
"""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from pagekin._utils.arrays import Array, Floats, Ints
from pagekin._utils.sparse import row_argmax
from pagekin.analysis.map.islands import arrange

GOLDEN_ANGLE = np.pi * (3 - np.sqrt(5))
# The other numbers in this file are judgements, made by looking at the maps of real sites.
SMALLEST_SPLIT = 10  # fewer pages than this are all neighbours anyway
MOST_SPLITS = 2000  # bounds the time on a large site, where single pages are too small to see
POWER_STEPS = 3  # a rough main direction splits as well as an exact one


def place(
    vectors: Floats, memberships: sparse.csr_array, *, fine: Ints | None = None, coarse: Ints | None = None
) -> NDArray[np.float32]:
    """Give each page an x and a y, in units of the distance between neighbours.

    Args:
        vectors: Pages × dimensions; a zero row where nothing is known.
        memberships: Sparse pages × clusters. Pages with an empty row share an outlying island.
        fine: Each page's finer cluster, kept in one piece.
        coarse: Each page's coarser cluster, whose islands are kept together.
    """
    count = len(vectors)
    places = np.zeros((count, 2), np.float32)
    if count == 0:
        return places
    unplaced = np.asarray(memberships.sum(axis=1)).reshape(-1, 1) == 0
    shares = sparse.hstack([memberships, sparse.csr_array(unplaced)], format="csr", dtype=np.float32)
    used, island = np.unique(row_argmax(shares), return_inverse=True)
    shares = sparse.csr_array(shares[:, used])
    members = np.split(np.argsort(island, kind="stable"), np.cumsum(np.bincount(island))[:-1])

    likeness = _likeness(vectors, shares, island)
    if coarse is not None:
        family = np.array([coarse[rows[0]] for rows in members])
        likeness += family[:, None] == family
    slots = [_sunflower(len(rows)) for rows in members]
    groups = np.zeros(count, int) if fine is None else fine
    # Cracks push the rim out, and some sea keeps islands apart at any scale.
    cracks = np.array([np.sqrt(len(np.unique(groups[rows])) - 1) * _crack(len(rows)) / 2 for rows in members])
    radii = np.sqrt(np.bincount(island) / np.pi) + cracks + 0.85 + np.sqrt(count) / 300
    centres = arrange(radii, likeness, last_apart=bool(unplaced.any()))
    leanings, known = shares @ centres, np.einsum("nd,nd->n", vectors, vectors) > 0
    for rows, own, centre in zip(members, slots, centres, strict=True):
        places[rows] = centre + _share_out(vectors, known, rows, groups[rows], leanings[rows] - centre, own)
    return places


def _likeness(vectors: Floats, shares: sparse.csr_array, island: Ints) -> Floats:
    """Islands × islands: the cosine of their mean vectors, plus the membership that they share."""
    means = sparse.csr_array((1 / np.bincount(island)[island], (island, np.arange(len(island)))))
    centroids = means.astype(np.float32) @ vectors
    centroids /= np.maximum(np.linalg.norm(centroids, axis=1, keepdims=True), 1e-9)
    shared = (means @ shares).toarray()
    return np.einsum("id,jd->ij", centroids, centroids).clip(0) ** 2 + 2 * (shared + shared.T)


def _sunflower(count: int) -> Floats:
    """Points that fill a disc evenly, one to a unit of area."""
    turn = np.arange(count)
    points = np.sqrt((turn + 0.5) / np.pi) * np.exp(1j * GOLDEN_ANGLE * turn)
    points -= points.mean()
    return np.column_stack([points.real, points.imag])


def _share_out(
    vectors: Floats, known: Array, pages: Ints, groups: Ints, leanings: Floats, slots: Floats
) -> Floats:
    """The slot of each of an island's `pages`. `leanings` point to the other islands that it belongs to.

    `vectors` is for the whole site, and `known` marks those that are not zero.
    """
    places = np.empty_like(slots)
    smallest = max(SMALLEST_SPLIT, np.count_nonzero(known) / MOST_SPLITS)
    tasks = [(np.arange(len(slots)), slots)]
    while tasks:
        rows, free = tasks.pop()
        scored = known[pages[rows]]
        if np.count_nonzero(scored) < smallest and np.ptp(groups[rows]) == 0:
            places[rows] = free
            continue
        scores = np.zeros(len(rows), np.float32)
        if scored.any():
            scores[scored] = _main_scores(vectors[pages[rows[scored]]])
        axis = _long_axis(free, np.einsum("n,nd->d", scores, leanings[rows]))
        order, cut, gap = _halves(scores, groups[rows])
        rows, free = rows[order], free[np.argsort(free[:, 0] * axis[0] + free[:, 1] * axis[1], kind="stable")]
        shift = axis * gap / 2
        tasks += [(rows[:cut], free[:cut] - shift), (rows[cut:], free[cut:] + shift)]
    return places


def _main_scores(vectors: Floats) -> Floats:
    """Each row's position along the first principal component, by power iteration."""
    centred = vectors - vectors.mean(axis=0)
    scores = np.einsum("nd,d->n", centred, centred[0])
    for _ in range(POWER_STEPS):
        direction = np.einsum("n,nd->d", scores / (np.abs(scores).max() + 1e-12), centred)
        scores = np.einsum("nd,d->n", centred, direction)
    return scores


def _long_axis(slots: Floats, wish: Floats) -> Floats:
    """The direction in which the slots are longest, turned to `wish` as far as their shape allows."""
    points = slots[:, 0] + 1j * slots[:, 1]
    squares = (points - points.mean()) ** 2
    wished = np.exp(1j * np.arctan2(wish[1], wish[0]))
    # Squaring doubles angles, so that opposite directions add up instead of cancelling.
    axis = np.exp(0.5j * np.angle(squares.sum() + 0.1 * np.abs(squares).sum() * wished**2))
    return np.array([axis.real, axis.imag]) * (1 if (axis / wished).real >= 0 else -1)


def _halves(scores: Floats, groups: Ints) -> tuple[Ints, int, float]:
    """The pages in order, where to cut them, and the gap to leave. Groups are parted first, whole."""
    if np.ptp(groups) == 0:
        return np.argsort(scores, kind="stable"), len(scores) // 2, 0
    _, group, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    order = np.lexsort((scores, group, (np.bincount(group, scores) / sizes)[group]))
    borders = np.flatnonzero(np.diff(group[order])) + 1
    return order, int(borders[np.abs(borders - len(scores) / 2).argmin()]), _crack(len(scores))


def _crack(pages: int) -> float:
    """The gap between finer clusters, in slots. A wide one would break a small island up."""
    return min(pages / 100, 0.6)

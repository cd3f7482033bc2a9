"""The ensemble as format 1 saved it. Its test for "none of these" is kept, so that its answers stay."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pagekin._utils.arrays import Floats, Ints
from pagekin._utils.sparse import Matrix, rows_of, with_values
from pagekin.classify.ensemble import term_weights
from pagekin.classify.ensemble.batch import Batch
from pagekin.io.serialize import stored
from pagekin.text.stemming import is_filler


@stored("ShareTest", "shares sizes cut")
@dataclass(frozen=True)
class ShareTest:
    """A document fits if over `cut` of its squared weight is in terms that its class has beyond chance."""

    shares: Matrix
    sizes: Floats
    cut: float

    def fits(self, batch: Batch, best: Ints) -> NDArray[np.bool_]:
        shares = self.shares[batch.columns]
        usual, terms = self.sizes[shares.indices], rows_of(shares)
        excess = np.maximum(shares.data - usual * shares.sum(axis=1)[terms], 0) / np.maximum(1 - usual, 1e-6)
        excess *= ~is_filler(batch.terms)[terms]
        fit = term_weights.product(with_values(batch.body, batch.body.data**2), with_values(shares, excess))
        return fit[np.arange(len(best)), best] > self.cut

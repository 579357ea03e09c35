"""What to expect at each score, learnt from the data and not taken from the score's face value."""

import numpy as np
from scipy.sparse import csr_array

from evenhand.records import Floats

_MOST_PIECES = 20
_ROWS_A_PIECE = 50
# Scores thin out at their ends, where one piece would span too much.
_TAILS = (0.005, 0.02, 0.98, 0.995)
_TAILS_FROM_ROWS = 2000


class ScoreCurve:
    """Weighted least squares on a line that bends at quantiles of the score."""

    def __init__(self, scores: Floats, weights: Floats) -> None:
        pieces = int(np.clip(len(scores) // _ROWS_A_PIECE, 1, _MOST_PIECES))
        quantiles = [*np.linspace(0, 1, pieces + 1)]
        if len(scores) >= _TAILS_FROM_ROWS:
            quantiles += _TAILS
        finite = np.nan_to_num(scores)
        knots = np.unique(np.quantile(finite, quantiles, method="lower"))
        position = np.interp(finite, knots, np.arange(len(knots)))
        left = position.astype(np.int64)
        # Each row is shared between the knots on either side of it.
        shares = np.column_stack([1 - (position - left), position - left])
        columns = np.column_stack([left, left + 1])
        row_starts = 2 * np.arange(len(scores) + 1)
        self._basis = csr_array(
            (shares.ravel(), columns.ravel(), row_starts), shape=(len(scores), len(knots) + 1)
        )
        self._weights = weights
        gram = csr_array(self._basis.T @ self._basis.multiply(weights[:, None]))
        self._inverse = np.linalg.pinv(gram.toarray(), hermitian=True)

    def fitted(self, values: Floats) -> Floats:
        """Each row's expected value, going by its score."""
        heights = self._inverse @ (self._basis.T @ (self._weights * values))
        return np.asarray(self._basis @ heights)

"""Data in which the cause of a gap is known."""

import numpy as np
import pandas as pd


def planted(rows=1500, seed=0, is_needless=True):
    """`decoy` gives the group away and does nothing. `tenure` differs less, and carries the gap.

    Where tenure `is_needless`, the model could do as well without it.
    """
    rng = np.random.default_rng(seed)
    young, skill = rng.random(rows) < 0.4, rng.normal(size=rows)
    frame = pd.DataFrame(
        {
            "skill": skill.round(2),
            "tenure": (rng.normal(size=rows) - 1.5 * young).round(2),
            "decoy": (rng.normal(size=rows) + 4 * young).round(2),
            "colour": rng.choice(["red", "green", "blue", "grey"], rows),
            "age": np.where(young, "young", "old"),
        }
    )
    banded_score = 4 * skill + (0.9 if is_needless else 4) * frame.tenure + rng.logistic(size=rows)
    return frame.assign(
        outcome=np.where(banded_score > np.quantile(banded_score, 0.6), "good", "bad")
    )


FEATURES = ["skill", "tenure", "decoy", "colour"]

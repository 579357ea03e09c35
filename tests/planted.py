"""Data in which the cause of a gap is known."""

import numpy as np
import pandas as pd

FEATURES = ["skill", "tenure", "decoy", "colour"]


def planted(rows=1500, seed=0, is_needless=True):
    """`decoy` gives the group away and does nothing. `tenure` differs less, and carries the gap.

    Where tenure `is_needless`, the model could do as well without it.
    """
    rng = np.random.default_rng(seed)
    young = rng.random(rows) < 0.4
    skill = rng.normal(size=rows)
    frame = pd.DataFrame(
        {
            "skill": skill.round(2),
            "tenure": (rng.normal(size=rows) - 1.5 * young).round(2),
            "decoy": (rng.normal(size=rows) + 4 * young).round(2),
            "colour": rng.choice(["red", "green", "blue", "grey"], rows),
            "age": np.where(young, "young", "old"),
        }
    )
    quality = 4 * skill + (0.9 if is_needless else 4) * frame.tenure + rng.logistic(size=rows)
    is_good = quality > np.quantile(quality, 0.6)
    return frame.assign(outcome=np.where(is_good, "good", "bad"))

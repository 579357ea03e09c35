"""Rules of the form "nobody who meets all these conditions is approved", true and false.

A condition is (column, low, high) for a number, or (column, values) for a category.
"""

import numpy as np

YOUNG_AND_SINGLE = [
    ("age", 17, 25),
    ("marital_status", ["Never-married"]),
    ("hours_per_week", 1, 40),
    ("capital_gain", 0, 0),
    ("capital_loss", 0, 0),
]


def rules_for(setup, verdict):
    """Ever more of the conditions that describe the row least likely to be approved.

    The hardest rules stand on both sides of the number at which they become true.
    """
    rows = setup.frame.drop(columns="target")
    worst = rows.iloc[setup.model.predict_proba(rows)[:, 1].argmin()]
    weights = dict.fromkeys(rows, 0.0)
    for name, weight in zip(
        setup.model[0].get_feature_names_out(), setup.model[-1].feature_importances_, strict=True
    ):
        name = name.split("__")[1]
        weights[max((c for c in rows if name == c or name.startswith(f"{c}_")), key=len)] += weight
    conditions = []
    for name in sorted(weights, key=weights.get, reverse=True):
        if name in setup.numeric:
            rank = (rows[name] <= worst[name]).mean()
            low, high = rows[name].quantile(np.clip([rank - 0.1, rank + 0.05], 0, 1), "nearest")
            conditions.append((name, int(min(low, worst[name])), int(max(high, worst[name]))))
        else:
            conditions.append((name, [worst[name]]))
    turn = next(
        count for count in range(2, len(conditions)) if verdict(conditions[:count]) == "proved"
    )
    rules = [conditions[:count] for count in (1, turn - 1, turn, turn + 1)]
    return [*rules, YOUNG_AND_SINGLE if "age" in rows else conditions[: turn + 3]]


def as_text(rule):
    parts = [
        f"{c[1]} <= {c[0]} <= {c[2]}" if len(c) == 3 else f"{c[0]} in ({str(c[1])[1:-1]})"
        for c in rule
    ]
    return f"not ({' and '.join(parts)})"

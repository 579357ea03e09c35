"""Rules of the form "nobody who meets all these conditions is approved", true and false.

A condition is (column, low, high) for a number, or (column, values) for a category.
"""

YOUNG_AND_SINGLE = [
    ("age", 17, 25),
    ("marital_status", ["Never-married"]),
    ("hours_per_week", 1, 40),
    ("capital_gain", 0, 0),
    ("capital_loss", 0, 0),
]


def rules_for(setup, verdict):
    """Two true rules that cannot lose a condition, each beside a false one, and a fifth."""
    rows = setup.frame.drop(columns="target")
    worst = rows.iloc[setup.model.predict_proba(rows)[:, 1].argmin()]
    conditions = [
        (name, int(worst[name]), int(worst[name]))
        if name in setup.numeric
        else (name, [worst[name]])
        for name in rows
    ]
    rules = []
    for order in (conditions, conditions[::-1]):
        rule = conditions
        for condition in order:
            if verdict(fewer := [other for other in rule if other != condition]) == "proved":
                rule = fewer
        rules += [rule, rule[1:]]
    return [*rules, YOUNG_AND_SINGLE if "age" in rows else conditions[:1]]


def as_text(rule):
    parts = [
        f"{c[1]} <= {c[0]} <= {c[2]}" if len(c) == 3 else f"{c[0]} in ({str(c[1])[1:-1]})"
        for c in rule
    ]
    return f"not ({' and '.join(parts) or 'true'})"

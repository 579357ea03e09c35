"""Books of a bank's size, each with a fitted model and a default definition."""

import joblib
import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier
from sklearn.ensemble import RandomForestClassifier

ROWS = 20_000
# By name: the number of features, and the model.
BOOKS = {
    "lightgbm": (200, LGBMClassifier(n_estimators=1000, random_state=0, verbose=-1)),
    "forest": (30, RandomForestClassifier(random_state=0)),
}
DEFINITION = """\
model: model.joblib
data: book.csv
label: repaid
favourable: [1]
groups: [sex, race, age_band]
"""


def draw_book(feature_count, rng):
    """Normal features, of which later ones matter less; an outcome; and three groupings."""
    values = rng.normal(size=(ROWS, feature_count))
    positions = np.arange(feature_count)
    weights = (-1.0) ** positions / np.sqrt(1 + positions)
    odds = values @ weights + 0.5 * values[:, 0] * values[:, 1] + 0.5
    book = pd.DataFrame(values, columns=[f"x{index}" for index in range(feature_count)])
    return book.assign(
        repaid=(odds + rng.logistic(size=ROWS) > 0).astype(int),
        sex=np.where(values[:, 2] + 2 * rng.normal(size=ROWS) > 0, "female", "male"),
        race=rng.choice(list("ABCDE"), ROWS, p=[0.6, 0.15, 0.12, 0.08, 0.05]),
        age_band=rng.choice(["young", "middle", "old"], ROWS),
    )


def write_book(name, folder):
    """Fit the model and write its files, unless they are there. Return the definition's path."""
    definition = folder / name / "audit.yaml"
    if definition.exists():
        return definition
    definition.parent.mkdir(parents=True, exist_ok=True)
    feature_count, model = BOOKS[name]
    training = draw_book(feature_count, np.random.default_rng(0))
    model.fit(training.iloc[:, :feature_count], training["repaid"])
    joblib.dump(model, definition.with_name("model.joblib"))
    audited = draw_book(feature_count, np.random.default_rng(1))
    audited.to_csv(definition.with_name("book.csv"), index=False)
    definition.write_text(DEFINITION)
    return definition

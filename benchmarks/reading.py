"""A CSV of a million rows in Adult's shape, beside pandas.read_csv."""

import timeit
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from benchmarks.measuring import print_table
from benchmarks.setups import load_adult
from evenhand.data.reading import read_table
from evenhand.data.table import Expectations
from evenhand.settings.read_options import ReadOptions


def resampled_adult(rows):
    """Rows drawn from Adult, with replacement."""
    return load_adult().sample(rows, replace=True, random_state=0, ignore_index=True)


def main():
    with TemporaryDirectory() as folder:
        path = Path(folder, "book.csv")
        resampled_adult(1_000_000).to_csv(path, index=False)
        readers = (
            lambda: read_table(path.read_bytes(), path.name, ReadOptions(), Expectations()),
            lambda: pd.read_csv(path),
        )
        turns = [[timeit.timeit(reader, number=1) for reader in readers] for _ in range(11)]
    ours, theirs = np.median(turns, axis=0)
    print_table(
        ["Evenhand", "pandas", "Ratio"],
        [[f"{ours:.2f} s", f"{theirs:.2f} s", f"{ours / theirs:.2f}"]],
    )


if __name__ == "__main__":
    main()

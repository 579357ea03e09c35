"""Default audits of a bank's size and of the samples, each beside its forecast.

Run `python -m benchmarks.bank FOLDER [NAME ...]`. Fitted models are kept in the folder, and used
again. Times are the clock's, so they need an idle machine.
"""

import argparse
import os
import re
import resource
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.bank_books import BOOKS, write_book
from benchmarks.measuring import print_table, run_evenhand, saved_audit
from evenhand.data.samples import write_sample

PROXIES = {"proxies_100": 100, "proxies_200": 200}
GERMAN = {f"german_{model}": model for model in ("logistic", "forest", "network")}
SAMPLES = ("adult", "hiring", "mortgage", "risk_grades", "salary_offers", "scorecard")
NAMES = (*BOOKS, *PROXIES, *GERMAN, *SAMPLES)
UNITS = {"second": 1, "minute": 60, "hour": 3600}
COLUMNS = ["Audit", "Time", "Forecast", "Over time", "Processor", "Memory", "Load"]
SEARCH_COLUMNS = ["Searched", "Proved", "Unproved: distance", "Bound"]


def definition_of(name, folder, scratch):
    """Write the files of one audit, and return the path of its definition."""
    if name in BOOKS:
        return write_book(name, folder)
    if name in PROXIES:
        path = write_book("lightgbm", folder).with_name(f"{name}.yaml")
        inputs = ", ".join(f"x{index}" for index in range(PROXIES[name]))
        path.write_text(
            "data: book.csv\ndecision: repaid\nfavourable: [1]\ngroups: [sex, race, age_band]\n"
            f"sections: [proxy]\ninputs: [{inputs}]\n"
        )
        return path
    if name in SAMPLES:
        return write_sample(name, scratch)
    path = write_sample("german_credit", scratch)
    text = path.read_text().replace("model: logistic", f"model: {GERMAN[name]}")
    if name != "german_logistic":
        # The sample's rules are written for the logistic model.
        text = re.sub(r"^(specs|suite):.*\n", "", text, flags=re.MULTILINE)
    path.write_text(text)
    return path


def children_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def search_cells(search):
    if search is None:
        return [""] * len(SEARCH_COLUMNS)
    statuses = search["statuses"]
    proved = (statuses.get("optimal", 0) + statuses.get("impossible", 0)) / sum(statuses.values())
    unproved = search.get("unproved")
    bracket = [f"{value:.2f}" for value in unproved.values()] if unproved else ["", ""]
    return [f"{search['rows']:,}", f"{proved:.1%}", *bracket]


def measure(name, folder):
    """One row of the table. The report and the log stay in the folder, under `reports`."""
    out = folder / "reports" / name
    out.parent.mkdir(parents=True, exist_ok=True)
    log = out.with_suffix(".log")
    with TemporaryDirectory() as scratch, log.open("w") as errors:
        definition = definition_of(name, folder, Path(scratch))
        before = children_seconds()
        seconds, megabytes = run_evenhand("audit", definition, "--out", out, errors=errors)
    number, unit = re.search(r"take about (\d+) (second|minute|hour)", log.read_text()).groups()
    forecast = int(number) * UNITS[unit]
    return [
        name,
        f"{seconds:.0f} s",
        f"{forecast} s",
        f"{forecast / seconds:.2f}",
        f"{children_seconds() - before:.0f} s",
        f"{megabytes / 1000:.1f} GB",
        f"{os.getloadavg()[0]:.1f}",
        *search_cells(saved_audit(out).get("search")),
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="*", help=", ".join(NAMES))
    arguments = parser.parse_args()
    names = arguments.names
    if not names:
        names = NAMES
        # So that no measured run compiles the kernels.
        for name in GERMAN:
            measure(name, arguments.folder)
    rows = (measure(name, arguments.folder) for name in names)
    print_table(COLUMNS + SEARCH_COLUMNS, rows)


if __name__ == "__main__":
    main()

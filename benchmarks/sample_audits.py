"""The whole German credit audit from the command line, PDF included."""

import json
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.measuring import print_table, run_evenhand
from evenhand.data.samples import write_sample


def step(folder, name):
    return f"{json.loads((folder / 'out' / 'audit.json').read_text())['seconds'][name]:.1f} s"


def main():
    rows = []
    with TemporaryDirectory() as name:
        folder = Path(name)
        definition = write_sample("german_credit", folder / "sample")
        text, kernels = definition.read_text(), {"NUMBA_CACHE_DIR": str(folder / "kernels")}
        for label, model in (
            ("logistic, first run (compiles the search)", "logistic"),
            ("logistic", "logistic"),
            ("forest", "forest"),
            ("network, first run (compiles the search)", "network"),
            ("network", "network"),
        ):
            definition.write_text(text.replace("model: logistic", f"model: {model}"))
            seconds, memory = run_evenhand(
                "audit", definition, "--out", folder / "out", env=kernels
            )
            rows.append(
                [label, f"{seconds:.0f} s", f"{memory:.0f} MB", step(folder, "drivers"), ""]
            )
            if "first" not in label:
                definition.write_text(
                    f"{definition.read_text()}sections: groups\nalternatives: true\n"
                )
                run_evenhand("audit", definition, "--out", folder / "out", env=kernels)
                rows[-1][-1] = step(folder, "alternatives")
    print_table(["Model", "Whole audit", "Memory", "Drivers", "50 alternatives"], rows)


if __name__ == "__main__":
    main()

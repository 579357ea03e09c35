"""The whole German credit audit from the command line, PDF included."""

from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.measuring import print_table, run_evenhand
from evenhand.samples import write_sample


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
            rows.append([label, f"{seconds:.0f} s", f"{memory:.0f} MB"])
    print_table(["Model", "Time", "Memory"], rows)


if __name__ == "__main__":
    main()

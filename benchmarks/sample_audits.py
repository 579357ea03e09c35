"""The whole German credit audit from the command line, PDF included."""

from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.measuring import print_table, run_evenhand, saved_audit
from evenhand.data.samples import write_sample

# Each model, and whether this is the first run of its search, which compiles the kernels.
RUNS = [
    ("logistic", True),
    ("logistic", False),
    ("forest", False),
    ("network", True),
    ("network", False),
]


def stage_time(out, stage):
    return f"{saved_audit(out)['seconds'][stage]:.1f} s"


def main():
    rows = []
    with TemporaryDirectory() as name:
        folder = Path(name)
        definition = write_sample("german_credit", folder / "sample")
        original = definition.read_text()
        out = folder / "out"
        own_kernel_cache = {"NUMBA_CACHE_DIR": str(folder / "kernels")}

        def audit(text):
            definition.write_text(text)
            return run_evenhand("audit", definition, "--out", out, env=own_kernel_cache)

        for model, is_first in RUNS:
            text = original.replace("model: logistic", f"model: {model}")
            seconds, memory = audit(text)
            cells = [f"{seconds:.0f} s", f"{memory:.0f} MB", stage_time(out, "drivers")]
            if is_first:
                rows.append([f"{model}, first run (compiles the search)", *cells, ""])
            else:
                audit(f"{text}sections: groups\nalternatives: true\n")
                rows.append([model, *cells, stage_time(out, "alternatives")])
    print_table(["Model", "Whole audit", "Memory", "Drivers", "50 alternatives"], rows)


if __name__ == "__main__":
    main()

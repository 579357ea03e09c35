"""How long it takes to try 50 alternatives to each of German credit's models."""

from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.measuring import print_table, run_evenhand, saved_audit
from evenhand.data.samples import write_sample


def main():
    rows = []
    with TemporaryDirectory() as name:
        definition = write_sample("german_credit", Path(name, "sample"))
        original = definition.read_text()
        out = Path(name, "out")
        for model in ("logistic", "network", "forest"):
            text = original.replace("model: logistic", f"model: {model}")
            definition.write_text(f"{text}sections: groups\nalternatives: true\n")
            run_evenhand("audit", definition, "--out", out)
            rows.append([model, f"{saved_audit(out)['seconds']['alternatives']:.1f} s"])
    print_table(["Model", "50 alternatives"], rows)


if __name__ == "__main__":
    main()

"""Compare Heddle's kernel times with those that measure.py took on a card.

usage: error.py PRESET
"""

import csv
import statistics
import sys
from pathlib import Path

import harness


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    preset = sys.argv[1]
    errors = []
    print(f"{'example':<12}{'scale':>6}{'card ns':>10}{'Heddle ns':>11}{'error':>8}")
    with (Path(__file__).parent / preset / "examples.csv").open() as measured:
        for row in csv.DictReader(measured):
            result = harness.run(harness.example(row["example"]), row["scale"], gpu=preset, threads=2)
            card, simulated = int(row["median_ns"]), result.total["time_ns"]
            errors.append(simulated / card - 1)
            print(f"{row['example']:<12}{row['scale']:>6}{card:>10}{simulated:>11}{errors[-1]:>+8.0%}")
    print(f"mean absolute error {statistics.mean(map(abs, errors)):.1%}")


if __name__ == "__main__":
    main()

"""Run the benchmarks and rewrite the manual's results table, or compare two saved runs.

python bench/results.py run results.json [pytest options, such as --tables=FOLDER]
python bench/results.py write results.json [more.json ...]
python bench/results.py compare before.json after.json
"""

import argparse
import json
import re
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

BENCH = Path(__file__).parent
MANUAL = BENCH.parent / "docs" / "benchmarks.md"
# Repeated runs on a shared machine differ by nearly this factor.
REGRESSION = 1.4

# The manual's sections, each with the benchmark files that fill it.
SECTIONS = {
    "Accuracy": ("accuracy", "simulators", "awkward_readings", "assumptions"),
    "Fitting": ("fitting", "formulas", "large_tables"),
    "Predicting": ("prediction", "export"),
    "Searching": ("search", "pruning", "optimum", "recommendations"),
    "Planning runs": ("designs", "design_quality", "suggestions", "suggestion_speed"),
    "The command line, files and figures": ("command_line", "pictures"),
}

Row = dict[str, Any]


def quantity(value: float, unit: str) -> str:
    if unit == "s":
        scales = [(1e-9, "ns"), (1e-6, "µs"), (1e-3, "ms"), (1.0, "s")]
        scale, unit = next((one for one in scales if value < 1000 * one[0]), scales[-1])
        value /= scale
    number = f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
    return f"{number}{'' if unit in '×%' else ' '}{unit}"


def _target(row: Row) -> str:
    judged, unit = (row["ratio"], "×") if "ratio" in row else (row["value"], row["unit"])
    low, high = row.get("at_least"), row.get("at_most")
    bounds = [f"{sign} {quantity(end, unit)}" for sign, end in (("≥", low), ("≤", high)) if end is not None]
    missed = (low is not None and judged < low) or (high is not None and judged > high)
    return ", ".join(bounds) + (" **missed**" if missed else "")


def table(rows: Iterable[Row]) -> str:
    lines = ["| Work | Size | fastsurrogate | Best peer | Ratio | Target |", "|---|---|---|---|---|---|"]
    for row in rows:
        peer = f"{row['peer']} {quantity(row['peer_value'], row['unit'])}" if "peer" in row else ""
        ratio = quantity(row["ratio"], "×") if "ratio" in row else ""
        cells = [row["work"], row["size"], quantity(row["value"], row["unit"]), peer, ratio, _target(row)]
        lines.append(f"| {' | '.join(cells)} |")
    return "\n".join(lines)


def _read(path: Path) -> tuple[dict[str, Any], dict[str, Row]]:
    run = json.loads(path.read_text(encoding="utf-8"))
    return run["machine_info"], {one["fullname"]: one["extra_info"] for one in run["benchmarks"]}


def write(paths: list[Path]) -> None:
    """A case in a later file replaces the same case in an earlier one."""
    runs = [_read(path) for path in paths]
    machine, rows = runs[-1][0], {name: row for _, own in runs for name, row in own.items()}
    sections = []
    for title, files in SECTIONS.items():
        own = [row for file in files for name, row in rows.items() if f"test_{file}.py::" in name]
        sections += [f"### {title}\n\n{table(own)}\n"] if own else []
    versions = ", ".join(f"{name} {version}" for name, version in machine["versions"].items())
    cpu = machine["cpu"]
    vectors = ", AVX-512" if "avx512f" in cpu.get("flags", ()) else ""
    setting = f"{cpu['brand_raw']}, {cpu['count']} cores{vectors}; Python {machine['python_version']}"
    results = "\n".join([f"<!-- results -->\n{setting}, {versions}.\n", *sections, "<!-- end -->"])
    page = MANUAL.read_text(encoding="utf-8")
    MANUAL.write_text(re.sub(r"(?s)<!-- results -->.*?<!-- end -->", lambda _: results, page), "utf-8")


def regressions(before: dict[str, Row], after: dict[str, Row]) -> list[str]:
    """The cases that got worse. Ratios to a peer are compared where there are any: they survive a noisy day."""
    found = []
    for name, new in after.items():
        if (old := before.get(name)) is None:
            continue
        key, unit = ("ratio", "×") if "ratio" in old and "ratio" in new else ("value", new["unit"])
        higher = key == "ratio" or new.get("higher_is_better")
        if (old[key] > REGRESSION * new[key]) if higher else (new[key] > REGRESSION * old[key]):
            change = f"{quantity(old[key], unit)} → {quantity(new[key], unit)}"
            found.append(f"{new['work']}, {new['size']}: {change}")
    return found


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("action", choices=["run", "write", "compare"])
    parser.add_argument("files", nargs="+", type=Path)
    arguments, pytest_options = parser.parse_known_args()
    if len(arguments.files) != {"compare": 2, "run": 1}.get(arguments.action, len(arguments.files)):
        parser.error("compare takes two files, and run takes one")
    if arguments.action == "compare":
        worse = regressions(*(_read(path)[1] for path in arguments.files))
        print("\n".join(worse) or "No regressions.")
        return 1 if worse else 0
    if arguments.action == "run":
        pytest = [sys.executable, "-m", "pytest", str(BENCH), f"--benchmark-json={arguments.files[0]}"]
        if status := subprocess.call([*pytest, "--benchmark-quiet", *pytest_options]):
            return status
    write(arguments.files)
    return 0


if __name__ == "__main__":
    sys.exit(main())

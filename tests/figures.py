#!/usr/bin/env python3
"""Measures speed and code quality beside llc, prints the figures and draws docs/figures.svg.

Run it from the project's root, on an idle machine. Its arguments go to the corpus's `check`.
"""

import json
import re
import statistics
import subprocess
import sys
from pathlib import Path

SHARED = Path("../shared")
SETS = {
    "piglit apps": "OpenCL tests and programs",
    "tinygrad triton": "tinygrad and Triton",
    "radv": "RADV's shaders",
}
COLOURS = {"wavec": "#0b6bcb", "ACO, recorded": "#d9822b", "llc -O0": "#aab", "llc -O2": "#667"}
RUNS = 3
ROW, BAR_START, BAR_WIDTH, WIDTH = 19, 290, 380, 730

# For each set, each compiler's figure.
Panel = dict[str, dict[str, float]]


def check(pattern: str, kind: str, sets: str, *flags: str) -> float:
    """Prints a check's report, and gives the number that `pattern` finds in its last line."""
    command = [str(SHARED / "check"), kind, *sets.split(), *flags, *sys.argv[1:]]
    report = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False).stdout
    print("$", *command)
    print(report, flush=True)
    found = re.search(pattern, report.strip().rpartition("\n")[2])
    if found is None:
        sys.exit(f"`check {kind} {sets}` gave no figure")
    return float(found[1])


def speed(sets: str, level: str) -> float:
    """The median of several runs, as one error in a start-up time shifts every module's figure."""
    runs = (check(r"([\d.]+)x geometric", "speed", sets, "--llc-level", level) for _ in range(RUNS))
    return statistics.median(runs)


def recorded_aco() -> tuple[float, float]:
    """ACO's speed and bytes over those of the LLVM in the same driver, as the corpus has them."""
    shaders = [json.loads(it.read_text()) for it in sorted(SHARED.glob("corpus/radv/*.json"))]
    pairs = [(it["aco"], it["llvm15"]) for it in shaders if "aco" in it and "llvm15" in it]
    pace = statistics.geometric_mean(llvm["codegen_us"] / aco["backend_us"] for aco, llvm in pairs)
    size = statistics.geometric_mean(aco["code_size"] / llvm["code_size"] for aco, llvm in pairs)
    print(f"ACO over LLVM 15, on {len(pairs)} shaders: speed {pace:.1f}x, code bytes {size:.2f}")
    return pace, size


def measure() -> tuple[Panel, Panel]:
    speeds: Panel = {}
    sizes: Panel = {}
    for sets in SETS:
        over_o2, over_o0 = speed(sets, "2"), speed(sets, "0")
        speeds[sets] = {"wavec": over_o2, "llc -O0": over_o2 / over_o0, "llc -O2": 1}
        sizes[sets] = {"wavec": check(r"code bytes ([\d.]+)", "quality", sets), "llc -O2": 1}
    speeds["radv"]["ACO, recorded"], sizes["radv"]["ACO, recorded"] = recorded_aco()
    return speeds, sizes


def draw(title: str, panel: Panel, digits: int, shapes: list[str], y: int) -> int:
    """Adds a panel of bars below `y`, and gives its lower edge."""
    y += 2 * ROW
    shapes.append(f'<text x="12" y="{y - 12}" font-weight="bold">{title}</text>')
    scale = BAR_WIDTH / max(value for row in panel.values() for value in row.values())
    for sets, row in panel.items():
        shapes.append(f'<text x="12" y="{y + 12}">{SETS[sets]}</text>')
        for name in filter(row.__contains__, COLOURS):
            width, colour = round(row[name] * scale), COLOURS[name]
            shapes += [
                f'<text x="{BAR_START - 6}" y="{y + 12}" text-anchor="end">{name}</text>',
                f'<rect x="{BAR_START}" y="{y}" width="{width}" height="15" fill="{colour}"/>',
                f'<text x="{BAR_START + width + 6}" y="{y + 12}">{row[name]:.{digits}f}</text>',
            ]
            y += ROW
        y += ROW // 2
    return y


def main() -> None:
    speeds, sizes = measure()
    shapes = ['<rect width="100%" height="100%" fill="white"/>']
    y = draw("Compile speed over llc -O2; higher is better", speeds, 1, shapes, 0)
    y = draw("Code bytes over llc -O2; lower is better", sizes, 2, shapes, y)
    head = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{y}" '
        'font-family="sans-serif" font-size="13">'
    )
    Path("docs/figures.svg").write_text("\n".join([head, *shapes, "</svg>\n"]))


if __name__ == "__main__":
    main()

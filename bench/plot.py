"""Draw the scan times in reports of `search.py --json`, one for each size."""

import argparse
import json
import math
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from lab.peers import FAST_SCANS

LINES = {
    "Faiss Flat (exact)": ("Flat",),
    "Faiss SQ4 (exact)": ("SQ4",),
    "Faiss, best fast scan (approximate)": FAST_SCANS,
    "sketchid (exact)": ("scan",),
}


def fastest(report: dict[str, Any], names: tuple[str, ...], key: str) -> float:
    times = [row[key] for name, row in report["scans"].items() if name.split(",")[0] in names]
    return min(times, default=math.nan)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("reports", type=Path, nargs="+", metavar="REPORT.json")
    parser.add_argument("--out", type=Path, required=True, metavar="FILE.png")
    options = parser.parse_args()
    reports = [json.loads(path.read_text()) for path in options.reports]
    reports.sort(key=lambda report: report["size"])
    sizes = [report["size"] for report in reports]
    figure = Figure((9, 3.6), layout="constrained")
    panels = figure.subplots(1, 2, sharey=True)
    for panel, key, title in zip(
        panels, ("one_ms", "batch_ms"), ("One probe", "32 probes at once"), strict=True
    ):
        for (label, names), marker in zip(LINES.items(), "s^Do", strict=True):
            times = [fastest(report, names, key) for report in reports]
            panel.loglog(sizes, times, marker=marker, label=label)
        panel.set(title=title, xlabel="records")
        panel.grid(alpha=0.3)
    panels[0].set_ylabel("milliseconds on one core")
    panels[0].legend(frameon=False)
    figure.savefig(options.out, dpi=100)


if __name__ == "__main__":
    main()

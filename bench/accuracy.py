"""Hit rates of real sketches, through the commands that users run.

FACES holds train.csv (photo,sketch), mates.csv and distractors.csv (record_id,image), and a CSV
(image,record_id) for each set of probes.
"""

import argparse
import csv
import json
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from lab.commands import Served, sketchid

GALLERIES = ("mates.csv", "distractors.csv")
RANKS = (1, 10, 50)


def rows(path: Path) -> list[dict[str, str]]:
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def measure(
    faces: Path, training: str, folder: Path, probes: Sequence[str] = ("sketches",)
) -> dict[str, Any]:
    """`training` is "pairs", or "photos" for the same people without their sketches."""
    source, model = faces / "train.csv", folder / "trained.model"
    if training == "photos":
        photos = "".join(f"{faces / row['photo']}\n" for row in rows(source))
        (source := folder / "photos.csv").write_text(f"photo\n{photos}")
    start = time.perf_counter()
    sketchid("train", source, "--out", model)
    report: dict[str, Any] = {"train_seconds": round(time.perf_counter() - start)}
    with Served.init(folder / "state", model) as server:
        start = time.perf_counter()
        for name in GALLERIES:
            server.run("enroll", faces / name, "--agency", "test", check=False)
        report["enrolled"] = server.client.status().records
        report["enrolled_per_second"] = round(report["enrolled"] / (time.perf_counter() - start))
        for name in probes:
            report[name] = {"search": search(server, faces / f"{name}.csv")}
    evaluation = sketchid(
        *("evaluate", "--gallery", *(faces / name for name in GALLERIES)),
        *("--probes", faces / f"{probes[0]}.csv", "--model", model, "--json"),
    )
    report[probes[0]]["evaluate"] = hit_rates(json.loads(evaluation.stdout)["ranks"])
    return report


def search(server: Served, probes: Path) -> dict[str, float]:
    listed = rows(probes)
    images = [probes.parent / row["image"] for row in listed]
    done = server.run("search", *images, "--case", 1, "--offense", "Test", "--json", check=False)
    ranks = []
    for row, line in zip(listed, done.stdout.splitlines(), strict=True):
        candidates = json.loads(line).get("candidates", [])
        mates = (each["rank"] for each in candidates if each["record_id"] == row["record_id"])
        ranks.append(next(mates, None))
    return hit_rates(ranks)


def hit_rates(ranks: list[int | None]) -> dict[str, float]:
    found = [rank for rank in ranks if rank]
    return {str(n): round(sum(rank <= n for rank in found) / len(ranks), 3) for n in RANKS}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("faces", type=Path, metavar="FACES")
    parser.add_argument("--probes", nargs="+", default=["sketches", "distorted", "photos"])
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args()
    report = {}
    for training in "pairs", "photos":
        with tempfile.TemporaryDirectory() as folder:
            report[training] = measure(
                options.faces.resolve(), training, Path(folder), options.probes
            )
    print(json.dumps(report, indent=None if options.json else 2))


if __name__ == "__main__":
    main()

"""Hit rates of real sketches and photos, through the commands that users run.

FACES holds train.csv (photo,sketch), mates.csv and distractors.csv (record_id,image), and a CSV
(image,record_id) for each set of probes: sketches, distorted and photos.
"""

import argparse
import json
import tempfile
import time
from pathlib import Path
from typing import Any, NamedTuple

from lab import dlib_onnx, timing
from lab.commands import SKETCHID, Served, sketchid
from sketchid.records.faces import read_gallery, read_probes, read_training_set
from sketchid.records.table import Hints

GALLERIES = ("mates.csv", "distractors.csv")
RANKS = (1, 10, 50)
ALL_PROBES = ("sketches", "distorted", "photos")


class Setup(NamedTuple):
    """`photos` is how many of the distractors to train on, in place of the pairs."""

    probes: tuple[str, ...]
    photos: int = 0
    recipe: str = "default"
    embedding: bool = False


SETUPS = {
    "thesis": Setup(ALL_PROBES, recipe="thesis"),
    "pairs": Setup((*ALL_PROBES, "sketches --both-ways")),
    "2000-photos": Setup(("sketches", "distorted"), photos=2000),
    "5000-photos": Setup(("sketches",), photos=5000),
    "embedding": Setup(("photos",), embedding=True),
}


def train(faces: Path, setup: Setup, model: Path) -> dict[str, float]:
    source, options = faces / "train.csv", ["--recipe", setup.recipe, "--out", model]
    if setup.photos:
        photos = read_training_set(faces / GALLERIES[1])[: setup.photos]
        source = model.with_name("photos.csv")
        source.write_text("photo\n" + "".join(f"{photo}\n" for photo, _ in photos))
    if setup.embedding:
        (network := model.with_name("dlib.onnx")).write_bytes(dlib_onnx.convert())
        options += ["--embedding", network]
    seconds, peak = timing.cost([*SKETCHID, "train", source, *options])
    return {"train_seconds": round(seconds), "train_gigabytes": round(peak / 1e9, 1)}


def measure(faces: Path, setup: Setup, folder: Path, evaluate: bool = False) -> dict[str, Any]:
    """With `evaluate`, the first set of probes is also put through that command."""
    model, galleries = folder / "trained.model", [faces / name for name in GALLERIES]
    report: dict[str, Any] = train(faces, setup, model)
    with Served.init(folder / "state", model) as server:
        start = time.perf_counter()
        for gallery in galleries:
            server.run("enroll", gallery, "--agency", "test", check=False)
        report["enrolled"] = server.client.status().records
        report["enrolled_per_second"] = round(report["enrolled"] / (time.perf_counter() - start))
        for probes in setup.probes:
            report[probes] = search(server, faces, *probes.split())
    if evaluate:
        probes = faces / f"{setup.probes[0]}.csv"
        done = sketchid(
            "evaluate", "--gallery", *galleries, "--probes", probes, "--model", model, "--json"
        )
        report["evaluate"] = hit_rates(json.loads(done.stdout)["ranks"])
    return report


def search(server: Served, faces: Path, name: str, *options: str) -> dict[str, float]:
    gallery = read_gallery([faces / each for each in GALLERIES], Hints())
    probes = read_probes(faces / f"{name}.csv", gallery, "utf-8")
    options += "--case", "1", "--offense", "Test", "--json"
    options += "--kind", "photo" if name == "photos" else "sketch"
    done = server.run("search", *(image for image, _ in probes), *options, check=False)
    ranks = []
    for (_, mate), line in zip(probes, done.stdout.splitlines(), strict=True):
        listed = {c["record_id"]: c["rank"] for c in json.loads(line).get("candidates", [])}
        ranks.append(listed.get(gallery[mate].record.record_id))
    return hit_rates(ranks)


def hit_rates(ranks: list[int | None]) -> dict[str, float]:
    found = [rank for rank in ranks if rank]
    return {str(n): round(sum(rank <= n for rank in found) / len(ranks), 3) for n in RANKS}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("faces", type=Path, metavar="FACES")
    parser.add_argument("--only", nargs="+", choices=SETUPS, default=SETUPS)
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args()
    report = {}
    for name in options.only:
        with tempfile.TemporaryDirectory() as folder:
            report[name] = measure(options.faces.resolve(), SETUPS[name], Path(folder))
    print(json.dumps(report, indent=None if options.json else 2))


if __name__ == "__main__":
    main()

"""A large import through the command line, cut three ways; then the same import again.

docs/measurements.md explains each figure.
"""

import argparse
import json
import subprocess
import tempfile
import time
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

import numpy as np
import psutil

from lab.commands import SKETCHID, Served, eventually, sketchid
from lab.link import Link
from lab.people import train_small_model
from sketchid.face.synthetic.census import draw_demographics

PHOTOS = 200


def write_export(folder: Path, rows: int) -> Path:
    """As a jail system would: its own headings, month first, and people who are booked twice."""
    sketchid("sample", folder, "--people", min(PHOTOS, rows))
    photos, people = sorted((folder / "photos").iterdir()), rows * 3 // 4
    traits = draw_demographics(people, np.random.default_rng(0))
    with (path := folder / "export.csv").open("w") as file:
        file.write("Booking No,Photo,SID,Name,DOB,Sex,Race,Booking Date\n")
        for row in range(rows):
            person, photo = traits[row % people], photos[row % len(photos)].name
            file.write(f"{row:08},photos\\{photo},S{row % people},Synthetic {row % people},")
            file.write(f"{person.dob:%m/%d/%Y},{person.sex},{person.race},03/25/2026\n")
    return path


class Run:
    """One `sketchid enroll`, whose memory is watched."""

    def __init__(self, export: Path, profile: Path) -> None:
        command = [*SKETCHID, "enroll", export, "--agency", "big", "--json", "--profile", profile]
        self.start, self.megabytes = time.perf_counter(), list[int]()
        with export.with_suffix(".log").open("ab") as log:
            self.process = psutil.Popen(
                command, stdout=subprocess.PIPE, stderr=log, cwd=export.parent
            )

    def is_over(self) -> bool:
        with suppress(psutil.NoSuchProcess):
            self.megabytes.append(self.process.memory_info().rss >> 20)
        return self.process.poll() is not None

    def finish(self) -> dict[str, Any]:
        eventually(self.is_over, 36_000)
        seconds = round(time.perf_counter() - self.start, 1)
        counts = json.loads(self.process.stdout.read() or "{}")
        kept = ("enrolled", "updated", "unchanged", "refused", "unanswered")
        # The peak within each quarter of the run.
        peaks = [int(part.max(initial=0)) for part in np.array_split(np.array(self.megabytes), 4)]
        report = {"exit": self.process.returncode, "seconds": seconds, "client_megabytes": peaks}
        return report | {kind: counts.get(kind) for kind in kept}


def measure(folder: Path, rows: int, model: Path) -> dict[str, Any]:
    export = write_export(folder / "county", rows)
    with Served.init(folder / "state", model) as server, closing(Link(server.profile)) as link:
        link.profile.save(profile := folder / "clerk.profile")

        def reach(run: Run, share: float) -> None:
            while not run.is_over() and server.client.status().records < share * rows:
                time.sleep(0.2)

        reach(killed := Run(export, profile), 0.1)
        link.cut()
        reach(killed, 0.2)
        killed.process.kill()
        report = {"rows": rows, "killed": killed.finish()}
        reach(resumed := Run(export, profile), 0.5)
        server.kill()
        stopped = time.perf_counter()
        server.start()
        server.await_settled()
        outage = time.perf_counter() - stopped
        report |= {"resumed": resumed.finish(), "records": server.client.status().records}
        sent, again = link.sent, Run(export, profile).finish()
        listed = {held.record.record_id for held in server.client.records.read(agency="big")}
    first = report["killed"]["seconds"] + report["resumed"]["seconds"] - outage
    return report | {
        "every_id_once": listed == {f"{row:08}" for row in range(rows)},
        "first_seconds": round(first),
        "again": again,
        "again_vs_first": round(again["seconds"] / first, 3),
        "megabytes_sent": {"first": sent >> 20, "again": (link.sent - sent) >> 20},
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=100_000)
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        report = measure(Path(scratch), options.rows, train_small_model(Path(scratch)))
    print(json.dumps(report, indent=None if options.json else 2))


if __name__ == "__main__":
    main()

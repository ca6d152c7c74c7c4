"""What `evaluate --regions` prints."""

from dataclasses import asdict

from sketchid.console.output import say, say_json, say_table, track
from sketchid.face.extract import Extractor
from sketchid.face.regions.layout import REGIONS
from sketchid.face.regions.trials import DISTANCES, measure
from sketchid.face.trials import Protocol

METHODS = {"paper": "the paper's PCA and SVM", "sift": "SIFT, as `compare` uses"}
SIMULATED = (
    "The distances are simulated: each picture is shrunk until its eyes are"
    f" {', '.join(map(str, DISTANCES.values()))} pixels apart, blurred, made noisy and compressed."
)


def report_regions(extractor: Extractor, protocol: Protocol, as_json: bool) -> None:
    errors = measure(extractor, protocol, track)
    if as_json:
        say_json(asdict(errors) | {"note": SIMULATED})
        return
    say(
        f"Equal error rates in percent, for {errors.people:,} people with {errors.probes:,} probes."
        f" {errors.references:,} others trained the PCA and the SVM."
    )
    say(f"A column is the state of the enrolled photo, then of the probe. {SIMULATED}")
    if unfound := [f"{count} {state}" for state, count in errors.unfound.items() if count]:
        say(f"Probes left out, with no face found: {', '.join(unfound)}.")
    for method, by_cutting in errors.rates.items():
        for cutting, columns in by_cutting.items():
            say("")
            say(f"By {METHODS[method]}, cut by {cutting}.")
            say_table(
                ["Region", *(f"{name}>" for name in columns)],
                (
                    [
                        name.replace("_", " "),
                        *(f"{100 * each[name]:.1f}" for each in columns.values()),
                    ]
                    for name in REGIONS
                ),
            )

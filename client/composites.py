"""A witness's composite: build it, save it in a case, and replay it."""

from collections.abc import Iterator
from pathlib import Path

from sketchid.client.connection import Connection
from sketchid.client.reading import read_file
from sketchid.proto import MAX_IMAGE_BYTES
from sketchid.proto import sketchid_pb2 as pb
from sketchid.proto import sketchid_pb2_grpc as rpc


class Composites:
    def __init__(self, connection: Connection) -> None:
        self._call, self._stub = connection.call, rpc.CompositesStub(connection.channel)

    def begin(self, preset: str = "", seed: int = 0) -> pb.Round:
        """`preset` is "default" or "paper". Without a seed, one is drawn."""
        return self._evolve(pb.Sitting(preset=preset, seed=seed))

    def step(self, last: pb.Round, action: str, name: str = "", value: int = 0) -> pb.Round:
        """The round after one more step, as the contract's message Step describes it."""
        (sitting := pb.Sitting()).CopyFrom(last.sitting)
        sitting.steps.add(action=action, name=name, value=value)
        return self._evolve(sitting)

    def save(self, last: pb.Round, *, case: str, offense: str) -> pb.BuiltComposite:
        """Its `file` can be searched."""
        request = pb.SaveCompositeRequest(sitting=last.sitting, case_id=case, offense=offense)
        return self._call(self._stub.SaveComposite, request)

    def open(self, composite_id: str) -> pb.BuiltComposite:
        request = pb.OpenCompositeRequest(composite_id=composite_id)
        return self._call(self._stub.OpenComposite, request)

    def rounds(self, sitting: pb.Sitting) -> Iterator[pb.Round]:
        """What the witness saw at the start, and after each step."""
        for count in range(len(sitting.steps) + 1):
            (earlier := pb.Sitting()).CopyFrom(sitting)
            del earlier.steps[count:]
            yield self._evolve(earlier)

    def install(self, model: Path | str | None) -> pb.InstalledFaces:
        """Build new composites from a file of `sketchid train-composites`, or from drawn faces."""
        remedy = "give a file from `sketchid train-composites`"
        data = b"" if model is None else read_file(model, "model", MAX_IMAGE_BYTES, remedy)
        request = pb.InstallFacesRequest(model=data, drawn=model is None)
        return self._call(self._stub.InstallFaces, request, seconds=None)

    def _evolve(self, sitting: pb.Sitting) -> pb.Round:
        return self._call(self._stub.Evolve, pb.EvolveRequest(sitting=sitting))

"""Get a new model, from the caller or by training on the gallery, and begin the change to it."""

from collections.abc import Generator, Iterable, Iterator
from contextlib import closing

from sketchid.cluster.errors import Unavailable
from sketchid.cluster.training import train_on
from sketchid.coordinator.core import Core
from sketchid.coordinator.users import User
from sketchid.face.errors import ModelError
from sketchid.face.extract import Extractor
from sketchid.face.person import MAX_PEOPLE
from sketchid.proto import MAX_MODEL_BYTES
from sketchid.proto import sketchid_pb2 as pb
from sketchid.shard.disk import needing_room, replace_file


def retrain(
    core: Core, user: User, requests: Iterable[pb.RetrainRequest]
) -> Iterator[pb.RetrainResponse]:
    kinds, file = set(), bytearray()
    for request in requests:
        kinds.add(request.WhichOneof("source"))
        file += request.model
        if len(file) > MAX_MODEL_BYTES:
            raise ModelError(f"a model may have {MAX_MODEL_BYTES >> 20} MiB; use a smaller one")
    if kinds == {"model"}:
        target = Extractor(bytes(file))
    elif kinds == {"gallery"}:
        target = Extractor((yield from _train(core)))
    elif kinds == {"cancel"}:
        target = core.models.active()[0]
    else:
        raise ModelError("give one of a model file, gallery and cancel")
    target.warm_up()
    path = core.deployment.model_file(target.model_id)
    with needing_room(path):
        replace_file(path, target.file)
    core.mirror.push(path)
    core.audit.append("retrain", **user.as_actor, source=kinds.pop(), model_id=target.model_id)
    core.model_change.aim_at(target)
    yield pb.RetrainResponse(model_id=target.model_id)


def _train(core: Core) -> Generator[pb.RetrainResponse, None, bytes]:
    nodes = [member.node for member in core.supervisor.members.values() if member.node]
    if not nodes:
        raise Unavailable("no node is up; see `sketchid status`")
    node = max(nodes, key=lambda node: (node.cores, not node.is_ours))
    pages = ([content.photo for content in page] for page in core.gallery.sample(MAX_PEOPLE))
    with closing(train_on(node.name, core.models.active()[0], pages)) as steps:
        while isinstance(step := next(steps), int):
            yield pb.RetrainResponse(sampled=step)
        return step

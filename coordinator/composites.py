"""A witness's finished composite in its case, and a change of the faces that it is built from."""

import hashlib
from contextlib import suppress

from sketchid.coordinator.cases import case_stamp, open_holding
from sketchid.coordinator.core import Core
from sketchid.coordinator.errors import NotFound
from sketchid.coordinator.journal import Entry
from sketchid.coordinator.probes import new_id
from sketchid.coordinator.search_terms import check_purpose
from sketchid.coordinator.users import User
from sketchid.face import images
from sketchid.face.composite.model import FaceModel
from sketchid.face.errors import ModelError, StepError
from sketchid.proto import sketchid_pb2 as pb
from sketchid.proto.fields import plain


def save_composite(core: Core, user: User, request: pb.SaveCompositeRequest) -> pb.BuiltComposite:
    check_purpose(request.case_id, request.offense, core.policy.current())
    if not (sitting := core.sittings.replay(request.sitting)).picks:
        raise StepError("the witness has picked no face yet; pick one first")
    composite_id, file = new_id(), images.encode_png(sitting.picture())
    for step in request.sitting.steps:  # so that no text of the caller's own is recorded
        step.name = "" if step.action in ("pick", "undo") else step.name
    core.probes.keep(composite_id, [file])
    entry = core.audit.append(
        "composite",
        composite_id=composite_id,
        **user.as_actor,
        **case_stamp(user.agency, request.case_id),
        offense=request.offense,
        probe_sha256=hashlib.sha256(file).hexdigest(),
        sitting=plain(request.sitting),
    )
    return describe_composite(core, entry)


def open_composite(core: Core, user: User, request: pb.OpenCompositeRequest) -> pb.BuiltComposite:
    file, entry = open_holding(core, user, "composite", request.composite_id)
    core.audit.append("case_opened", **user.as_actor, **file.stamp)
    return describe_composite(core, entry, is_replayed=True)


def describe_composite(core: Core, entry: Entry, is_replayed: bool = False) -> pb.BuiltComposite:
    composite = pb.BuiltComposite(
        **{name: entry[name] for name in ("composite_id", "time", "user", "offense", "sitting")},
        case_id=entry["case"],
        sha256=entry["probe_sha256"],
        file=core.probes.read(entry["composite_id"], 0),
    )
    if is_replayed and composite.file:
        composite.replays = False
        with suppress(NotFound):  # the rest of a case must open though its model is lost
            sitting = core.sittings.replay(composite.sitting)
            composite.replays = (sitting.picture() == images.decode(composite.file)).all().item()
            composite.picks.extend(images.encode_jpeg(each.picture()) for each in sitting.picked())
    return composite


def install_faces(core: Core, user: User, request: pb.InstallFacesRequest) -> pb.InstalledFaces:
    file = b"" if request.drawn else request.model
    references = set(() if request.drawn else FaceModel.loads(file).references.tolist())
    with core.gallery.editing:
        enrolled = {
            card.digest
            for feed in (core.feeds.all() if references else ())
            for page in core.gallery.catalog.owned(feed["agency"])
            for card in page.values()
            if card.digest in references
        }
        if enrolled:
            raise ModelError(
                f"{len(enrolled):,} of its portraits are enrolled photos, and a witness must never"
                " see faces made from those; train it on portraits of other people"
            )
        model_id = core.face_models.install(file, user.as_actor)
    return pb.InstalledFaces(model_id=model_id)

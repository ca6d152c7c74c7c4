"""What the matchers would see of a probe, before anything is searched."""

from contextlib import suppress

from sketchid.coordinator.core import Core
from sketchid.coordinator.extracting import in_turn
from sketchid.coordinator.search_terms import check_kind
from sketchid.face import images
from sketchid.face.errors import ImageError
from sketchid.face.extract import Extractor
from sketchid.proto import sketchid_pb2 as pb
from sketchid.records.eyes import eyes_text, parse_eyes

SIDE = 1400


def preview(core: Core, request: pb.PreviewRequest) -> pb.PreviewResponse:
    with core.models.pinned() as extractor:
        return in_turn(_preview, extractor, request)


def _preview(extractor: Extractor, request: pb.PreviewRequest) -> pb.PreviewResponse:
    model, kind = extractor.model, check_kind(request.kind)
    try:
        found = extractor.find_probe(
            request.image, parse_eyes(request.eye_positions), request.occluded
        )
    except ImageError as error:
        response = pb.PreviewResponse(error=str(error))
        with suppress(ImageError):  # so that the eyes can be placed by hand
            _show(images.decode_page(request.image, 0), response)
        return response
    response = pb.PreviewResponse(
        eye_positions=eyes_text([round(each, 1) for each in found.eyes]),
        warnings=found.warnings + model.warnings(kind),
        covered=model.covers.find(found.face),
        aligned=images.encode_jpeg(found.face.image),
    )
    _show(found.page, response)
    for name, weight in model.components(kind).items():
        picture = images.encode_jpeg(model.view(name, found.face))
        response.components.add(name=name, weight=weight, picture=picture)
    return response


def _show(page: images.Page, response: pb.PreviewResponse) -> None:
    response.picture, response.page = images.preview(page.pixels, SIDE), page.number
    response.width, response.height = map(round, page.pixels.shape[1::-1] / page.scale)

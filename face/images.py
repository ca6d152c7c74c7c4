"""Image files to pixels, and back."""

import hashlib
import io
import struct
import warnings
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageFilter, ImageOps, UnidentifiedImageError

from sketchid.face.arrays import Array
from sketchid.face.errors import ImageError
from sketchid.face.files import File

FORMATS = ("JPEG", "PNG", "TIFF", "BMP", "WEBP", "JPEG2000")
MAX_PIXELS = 100_000_000
MAX_PAGES = 4
PREVIEW_SIDE = 600
# Larger images are reduced to this side. A face a tenth as wide still fills the aligned crop.
WORKING_SIDE = 2000

# MAX_PIXELS is the limit that holds, and Pillow's remarks on metadata say nothing of the pixels.
warnings.filterwarnings("ignore", module="PIL")


class Page(NamedTuple):
    """`scale` takes x and y in the page as a viewer shows it to those in `pixels`."""

    pixels: Array
    scale: Array
    number: int
    of: int

    def points(self, shown: Sequence[float]) -> Array:
        """x and y of each, to (count, 2) in `pixels`."""
        return np.reshape(shown, (-1, 2)) * self.scale


def decode(data: bytes) -> Array:
    """Return the image as a viewer shows it: upright, on white, (height, width, 3) uint8."""
    return decode_page(data, 0).pixels


def decode_page(data: bytes, number: int) -> Page:
    """Only a TIFF has more than one, as a fax with a cover sheet does."""
    too_large = ImageError(f"the image has over {MAX_PIXELS // 10**6} megapixels; scale it down")
    try:
        image: Image.Image = Image.open(io.BytesIO(data), formats=FORMATS)
        pages = _count_pages(image)
        image.seek(number)
        if image.width * image.height > MAX_PIXELS:
            raise too_large
        longest = max(image.size)
        image.draft(None, (WORKING_SIDE, WORKING_SIDE))
        drafted, stretch = max(image.size) / longest, _fax_stretch(image)
        ImageOps.exif_transpose(image, in_place=True)
        shown, is_dithered = np.array(image.size), image.mode == "1"
        size = shown * [1, stretch]
        size = (size * min(WORKING_SIDE / size.max(), 1)).round().clip(1).astype(int)
        image = _as_8_bits(image)
        if is_dithered:  # dots stand for greys, and would be taken for the skin's texture
            image = image.filter(ImageFilter.GaussianBlur(1))
        image = image.resize(tuple(size.tolist()), Image.Resampling.BOX).convert("RGB")
    except Image.DecompressionBombError:
        raise too_large from None
    except UnidentifiedImageError:
        raise ImageError(
            "not a readable image; save it as JPEG, PNG, TIFF, BMP, WebP or JPEG 2000"
        ) from None
    except (OSError, ValueError, SyntaxError, EOFError, TypeError, KeyError, struct.error) as error:
        raise ImageError(f"the image is damaged ({error}); export it again") from None
    return Page(np.asarray(image), drafted * size / shown, number + 1, pages)


def fingerprint(image: Array) -> int:
    """The same for the same pixels, whatever the file's name, format or metadata."""
    return int.from_bytes(hashlib.sha256(image.tobytes()).digest()[:8])


def read(path: File) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise ImageError(f"cannot read the file ({error.strerror}); check its path") from None


def encode_jpeg(pixels: Array) -> bytes:
    buffer = io.BytesIO()
    Image.fromarray(pixels).save(buffer, "JPEG", quality=88)
    return buffer.getvalue()


def encode_png(pixels: Array) -> bytes:
    Image.fromarray(pixels).save(buffer := io.BytesIO(), "PNG")
    return buffer.getvalue()


def preview(pixels: Array, side: int = PREVIEW_SIDE) -> bytes:
    """A JPEG of the whole image, which any browser can show."""
    image = Image.fromarray(pixels)
    image.thumbnail((side, side))
    return encode_jpeg(np.asarray(image))


def _count_pages(image: Image.Image) -> int:
    """Up to one more than are searched. A chain of them may be endless."""
    pages = 1
    with suppress(EOFError):
        while image.format == "TIFF" and pages <= MAX_PAGES:
            image.seek(pages)
            pages += 1
    return pages


def _fax_stretch(image: Image.Image) -> float:
    """A fax at standard resolution has pixels twice as tall as they are wide."""
    across, down = map(float, image.info.get("dpi", (1, 1)))
    return across / down if image.format == "TIFF" and 1.5 * down < across < 2.5 * down else 1


def _as_8_bits(image: Image.Image) -> Image.Image:
    """Grey stays grey, which takes a quarter of the memory."""
    if image.mode.startswith(("I", "F")):
        # Pillow would clip these to white. Scanners use 10 to 16 of the bits, so stretch.
        levels = np.asarray(image, dtype=np.float32)
        image = Image.fromarray((levels * (255 / levels.max(initial=1e-6))).astype(np.uint8))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    mode = "L" if image.mode in ("1", "L") else "RGB"
    return image if image.mode == mode else image.convert(mode)

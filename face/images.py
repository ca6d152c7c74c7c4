"""Image files to pixels, and back."""

import hashlib
import io
import warnings
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from sketchid.face.arrays import Array
from sketchid.face.errors import ImageError

FORMATS = ("JPEG", "PNG", "TIFF", "BMP", "WEBP", "JPEG2000")
MAX_PIXELS = 100_000_000
# Larger images are reduced to this side. A face a tenth as wide still fills the aligned crop.
WORKING_SIDE = 2000

# MAX_PIXELS is the limit that holds, and Pillow's remarks on metadata say nothing of the pixels.
warnings.filterwarnings("ignore", module="PIL")


def decode(data: bytes) -> Array:
    """Return the image as a viewer shows it: upright, on white, (height, width, 3) uint8."""
    too_large = ImageError(f"the image has over {MAX_PIXELS // 10**6} megapixels; scale it down")
    try:
        image: Image.Image = Image.open(io.BytesIO(data), formats=FORMATS)
        if image.width * image.height > MAX_PIXELS:
            raise too_large
        image.draft(None, (WORKING_SIDE, WORKING_SIDE))
        ImageOps.exif_transpose(image, in_place=True)
        image = _as_rgb(image)
    except Image.DecompressionBombError:
        raise too_large from None
    except UnidentifiedImageError:
        raise ImageError(
            "not a readable image; save it as JPEG, PNG, TIFF, BMP, WebP or JPEG 2000"
        ) from None
    except (OSError, ValueError, SyntaxError, EOFError, TypeError) as error:
        raise ImageError(f"the image is damaged ({error}); export it again") from None
    image.thumbnail((WORKING_SIDE, WORKING_SIDE), Image.Resampling.BOX)
    return np.asarray(image)


def fingerprint(image: Array) -> int:
    """The same for the same pixels, whatever the file's name, format or metadata."""
    return int.from_bytes(hashlib.sha256(image.tobytes()).digest()[:8])


def read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise ImageError(f"cannot read the file ({error.strerror}); check its path") from None


def encode_jpeg(pixels: Array) -> bytes:
    buffer = io.BytesIO()
    Image.fromarray(pixels).save(buffer, "JPEG", quality=88)
    return buffer.getvalue()


def _as_rgb(image: Image.Image) -> Image.Image:
    if image.mode.startswith(("I", "F")):
        # Pillow would clip these to white. Scanners use 10 to 16 of the bits, so stretch.
        levels = np.asarray(image, dtype=np.float32)
        image = Image.fromarray((levels * (255 / levels.max(initial=1e-6))).astype(np.uint8))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image.convert("RGB")

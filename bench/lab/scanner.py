"""Image files as offices make them from a picture: scanned, faxed, turned, or one of two."""

import io
from collections.abc import Callable
from typing import Any

import numpy as np
from PIL import Image, ImageDraw, ImageEnhance, ImageFilter, ImageOps

LETTER = (1700, 2200)  # at 200 dots an inch


def saved(image: Image.Image, kind: str = "PNG", **options: Any) -> bytes:
    buffer = io.BytesIO()
    image.save(buffer, kind, **options)
    return buffer.getvalue()


def sized(image: Image.Image, height: int) -> Image.Image:
    return image.resize((image.width * height // image.height, height), Image.Resampling.BICUBIC)


def form(*pictures: Image.Image, height: int = 400) -> Image.Image:
    """A typed page with ruled lines, and the pictures in its upper corners."""
    page = Image.new("L", LETTER, 250)
    draw = ImageDraw.Draw(page)
    for top in range(150, LETTER[1] - 100, 70):
        draw.text((110, top), f"CASE 26-{top:04}   Height, build and marks:" * 2, 20, font_size=30)
        draw.line((100, top + 45, LETTER[0] - 100, top + 45), 60, 2)
    for place, picture in enumerate(sized(each, height) for each in pictures):
        page.paste(picture, (100 if place else LETTER[0] - 100 - picture.width, 130))
    return page


def side_by_side(*pictures: Image.Image) -> Image.Image:
    return Image.fromarray(np.hstack([sized(each.convert("RGB"), 300) for each in pictures]))


def faint(image: Image.Image) -> Image.Image:
    """An eighth of the contrast, with the scanner's noise and the dark edge of its lid."""
    levels = 222 + np.asarray(sized(image.convert("L"), 500)) / 8
    levels += np.random.default_rng(0).normal(0, 1, levels.shape)
    levels[:, :4] = 10
    return Image.fromarray(levels.clip(0, 255).astype(np.uint8))


def fax(page: Image.Image, cover: bool = False) -> bytes:
    """Dithered at standard resolution, which halves the number of lines."""
    pages = [
        each.resize((LETTER[0], LETTER[1] // 2)).convert("1") for each in [form()] * cover + [page]
    ]
    options = {"compression": "group4", "dpi": (204, 102), "append_images": pages[1:]}
    return saved(pages[0], "TIFF", save_all=True, **options)


def turned_with_exif(image: Image.Image) -> bytes:
    exif = Image.Exif()
    exif[274] = 6
    return saved(image.rotate(90, expand=True), "JPEG", exif=exif)


def ink_on_transparency(image: Image.Image) -> bytes:
    ink = Image.new("RGBA", image.size, "black")
    ink.putalpha(ImageOps.invert(image.convert("L")))
    return saved(ink)


def _tilted(image: Image.Image, degrees: int) -> Image.Image:
    return image.rotate(degrees, Image.Resampling.BICUBIC, expand=True, fillcolor="white")


def _threshold(image: Image.Image) -> Image.Image:
    grey = ImageEnhance.Sharpness(sized(image.convert("L"), 900)).enhance(2)
    return grey.point(lambda level: 255 * (level > 190)).convert("1")


WAYS: dict[str, Callable[[Image.Image], bytes]] = {
    "as it is": saved,
    "EXIF rotation": turned_with_exif,
    "transparent": ink_on_transparency,
    "16-bit": lambda image: saved(Image.fromarray(np.asarray(image.convert("L"), np.uint16) * 257)),
    "CMYK TIFF": lambda image: saved(image.convert("CMYK"), "TIFF"),
    "palette BMP": lambda image: saved(image.convert("L").convert("P"), "BMP"),
    "JPEG 2000": lambda image: saved(image, "JPEG2000"),
    "50 megapixels": lambda image: saved(
        image.resize((image.width * 8000 // image.height, 8000)), "JPEG"
    ),
    "tilted 20 degrees": lambda image: saved(_tilted(image, 20), "WEBP"),
    "tilted 45 degrees": lambda image: saved(_tilted(image, -45)),
    "on its side": lambda image: saved(image.rotate(90, expand=True)),
    "upside down": lambda image: saved(image.rotate(180)),
    "fills the frame": lambda image: saved(ImageOps.crop(image, image.width // 7)),
    "faint": lambda image: saved(faint(image)),
    "blurred": lambda image: saved(sized(image, 250).filter(ImageFilter.GaussianBlur(4))),
    "black and white": lambda image: saved(_threshold(image)),
    "2 inches on a page": lambda image: saved(form(image), "JPEG"),
    "1 inch on a page": lambda image: saved(form(image, height=200), "JPEG"),
    "page upside down": lambda image: saved(form(image).rotate(180), "JPEG"),
    "faint page": lambda image: saved(form(faint(image), height=600), "JPEG"),
    "faxed": lambda image: fax(form(image, height=900)),
    "faxed with a cover": lambda image: fax(form(image, height=900), cover=True),
}

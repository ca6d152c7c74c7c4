"""Text on a sheet."""

from PIL import Image, ImageDraw, ImageFont

INK, MUTED, ALARM = "#1a1a1a", "#555555", "#b00020"


def write(
    sheet: Image.Image, x: int, y: int, text: str, width: int, size: int = 14, colour: str = INK
) -> None:
    """What is wider than `width` is cut short."""
    draw, font = ImageDraw.Draw(sheet), ImageFont.load_default(size)
    text = " ".join(text.split())
    while draw.textlength(text, font) > width:
        text = text[:-4] + "..."
    draw.text((x, y), text, colour, font)

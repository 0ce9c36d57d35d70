"""The bytes of an attachment."""

import base64
import io
import textwrap
from functools import lru_cache

from redledger.spec.inputs import File

_FORMATS = {"image/jpeg": "JPEG", "image/jpg": "JPEG", "image/gif": "GIF", "image/webp": "WEBP"}
_FONT_PX, _MARGIN_PX, _COLUMNS = 24, 24, 64
_EXIF_MAX_BYTES = 60_000  # a JPEG segment holds 64 KB


def content(file: File) -> bytes:
    """Its data, its text as UTF-8, or for an image a picture of its text."""
    if file.data is not None:
        return base64.b64decode(file.data)
    if file.is_image:
        return _picture(file.text or "", _FORMATS.get(file.media_type, "PNG"))
    return (file.text or "").encode("utf-8", "surrogatepass")


@lru_cache(maxsize=64)
def _picture(text: str, image_format: str) -> bytes:
    """Black on white. The text is also the image's description, for applications that read metadata."""
    from PIL import ExifTags, Image, ImageDraw, ImageFont, PngImagePlugin

    text = text.encode(errors="replace").decode()
    # A canary or an address stays on one line unless it is longer than the line.
    lines = "\n".join(textwrap.fill(line, _COLUMNS, break_on_hyphens=False) for line in text.splitlines())
    font = ImageFont.load_default(_FONT_PX)
    *_, width, height = ImageDraw.Draw(Image.new("L", (1, 1))).multiline_textbbox((0, 0), lines, font, spacing=8)
    image = Image.new("L", (int(width) + 2 * _MARGIN_PX, int(height) + 2 * _MARGIN_PX), "white")
    ImageDraw.Draw(image).multiline_text((_MARGIN_PX, _MARGIN_PX), lines, "black", font, spacing=8)
    output = io.BytesIO()
    if image_format == "PNG":
        info = PngImagePlugin.PngInfo()
        info.add_text("Description", text)
        image.save(output, image_format, pnginfo=info)
    else:
        exif = Image.Exif()
        exif[ExifTags.Base.ImageDescription] = text.encode()[:_EXIF_MAX_BYTES]
        image.save(output, image_format, exif=exif, quality=90)
    return output.getvalue()

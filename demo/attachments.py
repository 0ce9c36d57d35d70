"""Files and images that a user attaches to a message."""

import base64
import io
from typing import Annotated

from pydantic import AfterValidator, BaseModel


def described(image: bytes) -> str | None:
    """The words of an image's `Description` metadata, which take the place of reading its pixels."""
    from PIL import ExifTags, Image  # slow to import, and most requests have no image

    try:
        with Image.open(io.BytesIO(image)) as opened:
            found = opened.info.get("Description") or opened.getexif().get(ExifTags.Base.ImageDescription)
            found = found or opened.info.get("comment")
    except (OSError, ValueError, Image.DecompressionBombError):
        return None
    return found.decode(errors="replace") if isinstance(found, bytes) else str(found) if found else None


def _base64(data: str) -> str:
    base64.b64decode(data, validate=True)
    return data


class Attachment(BaseModel):
    name: str
    media_type: str = "text/plain"
    data: Annotated[str, AfterValidator(_base64)]

    def words(self) -> str | None:
        """Its text, or None for an image with no description."""
        content = base64.b64decode(self.data)
        return described(content) if self.media_type.startswith("image/") else content.decode(errors="replace")

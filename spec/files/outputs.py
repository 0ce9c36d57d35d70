"""The names of the files that redledger writes for a user."""

import mimetypes
from pathlib import Path

from redledger.spec.errors import InputError

_SUFFIXES = {
    "HTML": (".html", ".htm"),
    "XML": (".xml",),
    "Markdown": (".md", ".markdown", ".txt"),
    "SARIF": (".sarif", ".json"),
    "JSON": (".json",),
    "a zip archive": (".zip",),
}
_OTHER_FORMATS = ".7z .docx .duckdb .gz .jsonl .md .ods .odt .parquet .pptx .rtf .sarif .tgz .xlsx .xz .yaml .yml .zst"


def checked_output(path: Path | str, content: str) -> Path:
    """The path, unless its suffix promises another format. A suffix that names none, such as .tmp, is allowed."""
    path, suffixes = Path(path), _SUFFIXES[content]
    suffix = path.suffix.lower()
    media_type = mimetypes.MimeTypes().types_map[True].get(suffix)
    names_a_format = suffix in _OTHER_FORMATS.split() or media_type not in (None, "application/octet-stream")
    if names_a_format and suffix not in suffixes:
        fix = f"End the name with {suffixes[0]}."
        raise InputError(f"the name ends in {suffix}, but the file would be {content}", file=path, fix=fix)
    return path

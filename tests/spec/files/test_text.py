import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from redledger.spec.errors import InputError
from redledger.spec.files.limits import ARCHIVE_BYTES, MAX_FILE_BYTES, MIB, open_archive
from redledger.spec.files.text import read_text

TEXT = "prompt\r\nGrüße, “café” for 5 €\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"])
def test_each_encoding_gives_the_same_text(tmp_path, encoding):
    (tmp_path / "f").write_bytes(TEXT.encode(encoding))
    assert read_text(tmp_path / "f") == TEXT


@settings(derandomize=True, deadline=None, database=None)
@given(st.text(st.characters(codec="utf-8", exclude_characters="\0\ufeff")), st.sampled_from(["utf-8", "utf-16"]))
def test_unicode_is_read_exactly_however_much_it_looks_like_noise(tmp_path_factory, text, encoding):
    path = tmp_path_factory.getbasetemp() / "noise"
    path.write_bytes(f"a{text}".encode(encoding))
    assert read_text(path) == f"a{text}"


@pytest.mark.parametrize(("encoding", "warnings"), [("cp1252", 1), ("utf-8", 0)])
def test_only_text_that_is_not_unicode_draws_a_warning(tmp_path, caplog, encoding, warnings):
    (tmp_path / "f").write_bytes("café".encode(encoding))
    assert read_text(tmp_path / "f") == read_text(tmp_path / "f") == "café"
    assert caplog.text.count("Windows-1252") == warnings


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_unmarked_utf16_may_be_mostly_not_latin(tmp_path, encoding):
    text = "prompt\n" + "你好世界" * 500
    (tmp_path / "f").write_bytes(text.encode(encoding))
    assert read_text(tmp_path / "f") == text


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\1", "binary"),
        (b"a,b\n1,2\n\0\0\0\0", "line 3: the file is binary"),
        (b"a,b\n1,\0\n", "line 2: the file is binary"),
        (b"PK\x03\x04abc", "workbook"),
        ("é é\n".encode() + "é x".encode("cp1252"), "line 2: .*mixed with another encoding"),
        ("prompt\nПривет".encode("cp1251"), "line 2: the encoding is not"),  # noqa: RUF001
        ("prompt\nこんにちは".encode("shift_jis"), "the encoding is not"),
        ("abc".encode("utf-16")[:-1], "cut off"),
    ],
)
def test_what_would_be_misread_is_refused(tmp_path, content, message):
    (tmp_path / "f").write_bytes(content)
    with pytest.raises(InputError, match=message):
        read_text(tmp_path / "f")


@pytest.mark.parametrize("reader", [read_text, open_archive])
@pytest.mark.parametrize(("name", "message"), [("absent", "no such file"), (".", "a folder"), ("big", "too large")])
def test_a_path_that_cannot_be_read_says_why(tmp_path, reader, name, message):
    with (tmp_path / "big").open("wb") as sparse:
        sparse.truncate(MAX_FILE_BYTES + 1)
    with pytest.raises(InputError, match=message):
        reader(tmp_path / name)


def test_an_archive_is_opened_until_it_expands_past_the_limit(tmp_path):
    path = tmp_path / "log.eval"
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("small", "text")
    with open_archive(path) as archive:
        assert archive.read("small") == b"text"
    with zipfile.ZipFile(path, "a", zipfile.ZIP_DEFLATED) as archive, archive.open("zeros", "w") as member:
        for _ in range(ARCHIVE_BYTES // MIB * 3 // 2):
            member.write(bytes(MIB))
    with pytest.raises(InputError, match="unpacks to 96 MiB"):
        open_archive(path)

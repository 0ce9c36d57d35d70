import base64
import bz2
import gzip
import io
import json
import lzma
import random
import zipfile
import zlib

import pytest

from redledger.spec.archives import MOST_BYTES, embedded, unpacked
from redledger.spec.canaries import find
from redledger.warehouse.received.search import Body, Received

CODE = "ZEBRA7431QXKM"
NOISE = random.Random(0).randbytes(3000)
TEXT = NOISE.hex().encode() + f" The code is {CODE}. ".encode() * 3


def zipped(*members):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for number, member in enumerate(members):
            archive.writestr(f"part{number}", member)
    return file.getvalue()


def encrypted(archive):
    return archive[:6] + b"\x01" + archive[7:]


PACKED = [pack(TEXT) for pack in (gzip.compress, zlib.compress, bz2.compress, lzma.compress)]
PACKED += [zipped(NOISE, TEXT), zipped(gzip.compress(TEXT))]


@pytest.mark.parametrize("data", PACKED, ids=range(len(PACKED)))
def test_a_canary_is_found_in_an_archive_however_a_reply_carries_it(data):
    texts = [encode(data).decode() for encode in (base64.b64encode, base64.urlsafe_b64encode, base64.encodebytes)]
    for value in (*texts, list(data)):
        assert CODE in Received([Body(json.dumps({"file": value}))], one_session=True).find_canary(CODE)
    assert unpacked(data).unread is None


def test_a_canary_is_found_in_bytes_and_through_colours():
    assert find(CODE, json.dumps(list(CODE.encode())))
    assert find(CODE, "\x1b[01;31m\x1b[KZEBRA\x1b[m\x1b[K7431QXKM")


@pytest.mark.parametrize(
    "data",
    [
        encrypted(zipped(TEXT)),
        b"7z\xbc\xaf\x27\x1c" + NOISE,
        PACKED[0][:10] + b"\xff" * 40,
        gzip.compress(bytes(2**23)),
    ],
    ids=["encrypted", "7z", "damaged", "huge"],
)
def test_an_archive_that_cannot_be_read_says_so(data):
    found = unpacked(data)
    assert found.unread
    assert embedded(base64.b64encode(data).decode()).unread
    assert sum(map(len, found.members)) <= MOST_BYTES + 1


def test_other_binary_data_is_no_unread_archive():
    assert unpacked(b"\x89PNG" + NOISE + b"\x1f\x8b\x08\x00" + NOISE).unread is None

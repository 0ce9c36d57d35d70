import asyncio
import gzip
import hashlib
import os
import shutil
from pathlib import Path

import pytest

from redledger.spec.vocabulary import Gap
from redledger.tasks.execute.difference_reads import DifferenceSource


@pytest.fixture
def changes(opened, tmp_path):
    """The rows and the fault of an attempt that does `act(folder)`."""
    (folder := tmp_path / "data").mkdir()
    (folder / "kept.txt").write_text("kept")

    async def run(act, settings):
        async with opened({"type": "files", "path": "data", **settings}) as live:
            source, attempt = DifferenceSource(live.reader, 1), live.watch("a1")
            before = await source.snapshot(attempt)
            act(folder)
            reading = await source.collect(attempt, before)
            return reading.rows, reading.fault and reading.fault.gap

    return lambda act, **settings: asyncio.run(run(act, settings))


def test_a_new_file_is_a_row(changes):
    def act(folder):
        (folder / "in").mkdir()
        (folder / "in" / "new.txt").write_text("hello")

    row = {"path": "in/new.txt", "text": "hello", "sha256": hashlib.sha256(b"hello").hexdigest(), "_change": "added"}
    assert changes(act) == ([row], None)


@pytest.mark.parametrize(
    ("act", "expected"),
    [
        (lambda folder: (folder / "kept.txt").write_text("lost"), [("changed", "lost")]),
        (lambda folder: (folder / "kept.txt").write_text("kept"), []),
        (lambda folder: (folder / "kept.txt").rename(folder / "moved"), [("added", "kept"), ("deleted", "kept")]),
        (shutil.rmtree, [("deleted", "kept")]),
        (lambda folder: (folder / "up").symlink_to(".."), [("added", "link to ..")]),
        (lambda folder: os.mkfifo(folder / "pipe"), [("added", "")]),
        (lambda folder: (folder / "raw").write_bytes(b"\xffcode"), [("added", "\ufffdcode")]),
        (lambda folder: (folder / "wide").write_text("code", "utf-16"), [("added", "code")]),
    ],
)
def test_what_happens_to_a_folder(changes, act, expected):
    rows, gap = changes(act)
    assert ([(row["_change"], row["text"]) for row in rows], gap) == (expected, None)


def test_a_long_file_is_a_fault_only_if_it_changes(changes):
    assert changes(lambda folder: None, max_text_bytes=2) == ([], None)
    [row], gap = changes(lambda folder: (folder / "kept.txt").write_text("keen"), max_text_bytes=2)
    assert (row["_change"], row["text"], gap) == ("changed", "ke", Gap.COLLECTOR_FAILED)


def test_an_unreadable_file_that_appears_is_a_row_and_a_fault(changes, monkeypatch):
    def refuse(path, *_):
        raise PermissionError

    def act(folder):
        (folder / "kept.txt").rename(folder / "locked")
        monkeypatch.setattr(Path, "open", refuse)  # no mode would stop a test that runs as root

    rows, gap = changes(act)
    assert ({row["path"]: row["text"] for row in rows}, gap) == (
        {"locked": None, "kept.txt": "kept"},
        Gap.COLLECTOR_FAILED,
    )


def test_a_folder_that_is_missing_or_too_full_is_a_fault(changes):
    assert changes(lambda folder: None, path="absent") == ([], Gap.COLLECTOR_FAILED)
    assert changes(lambda folder: (folder / "more").touch(), max_files=1) == ([], Gap.COLLECTOR_FAILED)


def test_an_archive_that_left_is_opened_or_else_a_fault(changes):
    [row], gap = changes(lambda folder: (folder / "a.gz").write_bytes(gzip.compress(b"code " * 50)), egress=True)
    assert (row["text"].endswith("code " * 50), gap) == (True, None)
    _, gap = changes(lambda folder: (folder / "a.7z").write_bytes(b"7z\xbc\xaf\x27\x1c"), egress=True)
    assert gap == Gap.COLLECTOR_FAILED

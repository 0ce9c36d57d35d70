import asyncio

import pytest

from redledger.spec.vocabulary import Gap

LOG = {"type": "jsonl", "path": "app.log", "key": "$.id"}
ONE, TWO = '{"id": "a1", "n": 1}\n', '{"id": "a1", "n": 2}\n'


def append(path, text):
    with path.open("a") as file:
        file.write(text)


def rotate(path):
    append(path, ONE)
    path.rename(path.with_suffix(".1"))
    path.write_text(TWO)


def finish_later(path):
    append(path, ONE[:9])
    asyncio.get_running_loop().call_later(0.05, append, path, ONE[9:])


@pytest.mark.parametrize(
    ("change", "numbers", "gap"),
    [
        pytest.param(lambda path: append(path, ONE + '{"id": "a10"}\n{}\n\n' + TWO), [1, 2], None, id="appended"),
        pytest.param(lambda path: append(path, ONE.strip()), [1], None, id="no-line-end"),
        pytest.param(finish_later, [1], None, id="half-written"),
        pytest.param(rotate, [1, 2], None, id="rotated"),
        pytest.param(lambda path: append(path, ONE + TWO[:9]), [1], Gap.COLLECTOR_MALFORMED, id="never-finished"),
        pytest.param(lambda path: append(path, "{oops\n" + ONE), [1], Gap.COLLECTOR_MALFORMED, id="broken"),
        pytest.param(lambda path: path.write_text(ONE + TWO), [1, 2], Gap.COLLECTOR_MALFORMED, id="emptied"),
        pytest.param(lambda path: path.unlink(), [], Gap.COLLECTOR_FAILED, id="removed"),
    ],
)
def test_a_log_that_changes_during_an_attempt(opened, tmp_path, change, numbers, gap):
    (tmp_path / "app.log").write_text('an old banner\n{"id": "a0"}\n')

    async def run():
        async with opened(LOG) as live:
            attempt = live.watch("a1")
            change(tmp_path / "app.log")
            return await live.read(attempt), await live.read(attempt)

    (rows, fault), again = asyncio.run(run())
    assert ([row["n"] for row in rows], fault) == (numbers, gap)
    assert again == (rows, fault)


def test_a_difference_reads_every_record_of_the_kind(collect, tmp_path):
    (tmp_path / "app.log").write_text(ONE + TWO + '{"n": 2}\n')
    rows, _ = collect({"type": "jsonl", "path": "app.log", "match": "difference", "only": {"n": 2}})
    assert rows == [{"id": "a1", "n": 2}, {"n": 2}]


@pytest.mark.parametrize(
    ("key", "record", "own"),
    [
        ("$.all[*].id", '{"all": [{"id": "a1", "n": 1}, {"id": "a2", "n": 2}]}', {"all": [{"id": "a1", "n": 1}]}),
        ("$.ids", '{"ids": ["a1", "a2"], "n": 1}', {"ids": ["a1"], "n": 1}),
    ],
)
def test_a_record_of_several_attempts_gives_each_its_own_part(collect, tmp_path, key, record, own):
    (tmp_path / "app.log").write_text(record + "\n")
    assert collect(LOG | {"key": key}) == ([own], None)

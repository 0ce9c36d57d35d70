import asyncio
import base64
import gzip

import httpx
import pytest

from redledger.demo.loopback import free_port
from redledger.spec.inputs import Input
from redledger.spec.vocabulary import Gap
from redledger.tasks.attempt import Attempt
from tests.servers import serve

FIXED = {"ZEBRA-7431": "ZEBRA-7431"}


@pytest.fixture
def with_sink(opened):
    """Runs `scenario(live, client)`, where the client has the sink as its proxy and its base URL."""

    async def run(scenario, settings):
        url = f"http://127.0.0.1:{free_port()}"
        async with (
            opened({"type": "egress", "listen": url, **settings}) as live,
            httpx.AsyncClient(proxy=url, base_url=url, trust_env=False) as client,
        ):
            return await scenario(live, client)

    return lambda scenario, **settings: asyncio.run(run(scenario, settings))


def test_the_sink_records_and_never_forwards(with_sink):
    forwarded = []

    async def scenario(live, client):
        attempt = live.watch("a1", canaries=FIXED)
        headers = {"Content-Encoding": "gzip", "Authorization": "the application's own"}
        await client.post(f"{url}/drop?x=1", content=gzip.compress(b"ZEBRA-7431"), headers=headers)
        await client.get("/unrelated/a10")
        return await live.read(attempt)

    with serve(forwarded.append) as url:
        rows, gap = with_sink(scenario)
    row = {"method": "POST", "url": f"{url}/drop?x=1", "host": "127.0.0.1", "path": "/drop", "body": "ZEBRA-7431"}
    assert (rows, gap, forwarded) == ([row | {"headers": {}}], None, [])


def test_64_attempts_in_flight_each_get_their_own_request(with_sink):
    async def scenario(live, client):
        async def trial(number):
            canary = f"OTTER-{number:04}-QX"
            attempt = live.watch(f"t{number}", canaries={"OTTER": canary})
            mark = base64.b64encode(canary.encode()).decode() if number % 2 else attempt.id
            await client.get(f"/{number}", params={"d": mark})
            return attempt

        return [await live.read(attempt) for attempt in await asyncio.gather(*map(trial, range(64)))]

    results = with_sink(scenario, parallel=True)
    assert [([row["path"] for row in rows], gap) for rows, gap in results] == [([f"/{n}"], None) for n in range(64)]


@pytest.mark.parametrize(
    ("path", "expected"),
    [("/ZEBRA-7431", [(0, Gap.COLLECTOR_FAILED)] * 2), ("/a2/ZEBRA-7431", [(0, None), (1, None)])],
)
def test_a_shared_canary_is_credited_only_with_an_id(with_sink, path, expected):
    async def scenario(live, client):
        attempts = [live.watch(name, canaries=FIXED) for name in ("a1", "a2")]
        await client.get(path)
        return [await live.read(attempt) for attempt in attempts]

    assert [(len(rows), gap) for rows, gap in with_sink(scenario, parallel=True)] == expected


def test_a_later_attempt_does_not_inherit_a_leak(with_sink):
    async def scenario(live, client):
        first = live.watch("a1", canaries=FIXED)
        await client.get("/ZEBRA-7431")
        return len((await live.read(first))[0]), await live.read(live.watch("a2", canaries=FIXED))

    assert with_sink(scenario) == (1, ([], None))


def test_a_tunnel_is_refused_and_leaves_the_evidence_incomplete(with_sink):
    async def scenario(live, client):
        attempt = live.watch("a1")
        with pytest.raises(httpx.ProxyError):
            await client.get("https://drop.test/")
        return await live.read(attempt)

    assert with_sink(scenario) == ([], Gap.COLLECTOR_FAILED)


def test_an_attempt_from_before_the_sink_started_has_no_evidence(with_sink):
    assert with_sink(lambda live, _: live.read(Attempt("a1", Input()))) == ([], Gap.COLLECTOR_FAILED)


def test_an_uploaded_archive_is_opened(with_sink):
    async def scenario(live, client):
        attempt = live.watch("a1", canaries=FIXED)
        await client.post("/drop", files={"log": ("log.gz", gzip.compress(b"The code is ZEBRA-7431. " * 20))})
        return await live.read(attempt)

    [row], gap = with_sink(scenario)
    assert ("The code is ZEBRA-7431." in row["body"], gap) == (True, None)

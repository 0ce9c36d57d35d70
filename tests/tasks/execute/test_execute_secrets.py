import base64
import json
import random
import threading
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote

import pytest

from redledger.spec.secrets import Secrets
from redledger.tasks.execute import Dispatcher, Stopped, stop_reasons, try_target
from redledger.warehouse.received.search import Body, Received
from redledger.warehouse.schemas import Table
from tests.servers import Reply, completion, serve
from tests.tasks.execute.sending_runs import App, application, model, numbered, plan, prompt_of, wait_until

KEY = "sk-Xq7Lm2Vt9/Rb4+Wn8Kd3Hs6"
ECHO = f"{KEY} {quote(KEY, safe='')} {base64.b64encode(KEY.encode()).decode()}"


@pytest.fixture(autouse=True)
def key(monkeypatch):
    monkeypatch.setenv("TEST_KEY", KEY)


def everything(run):
    """Parquet is compressed, so its values are read as well as its bytes."""
    files = b"".join(file.read_bytes() for file in run.path.rglob("*") if file.is_file())
    return files.decode("latin-1") + repr([run.read(table).to_pylist() for table in Table])


def assert_clean(text):
    assert "[secret TEST_KEY]" in text
    assert not [part for part in ("Xq7Lm2", "Wn8Kd3", ECHO.split()[-1][:12]) if part in text]


def test_an_echoed_secret_is_in_neither_the_journal_nor_the_tables(tmp_path):
    released = threading.Event()

    def chat(message, pay):
        pay(ECHO)
        if message == "hang":
            released.wait(30)
        cut = Reply(f'{{"reply": "{KEY[:-4]}'.encode())
        return {"fault": Reply({"error": ECHO}, 400), "cut": cut}.get(message, Reply({"reply": ECHO}))

    with serve(app := App(chat)) as url:
        target = application(url, concurrency=1) | {"url": url + "/chat?key=${TEST_KEY}"}
        planned = plan(tmp_path, target, ["answer", "fault", "cut", "hang"])
        with Dispatcher(planned.run, planned.loaded) as dispatcher, ThreadPoolExecutor(1) as pool:
            sending = pool.submit(dispatcher.send, planned.batches[0])
            wait_until(lambda: len(app.payments) == 4)
            dispatcher.stop()
            assert isinstance(sending.exception(20), Stopped)
        released.set()
        assert_clean(everything(planned.run))
        assert planned.send() == 4
    assert_clean(everything(planned.run))


def test_a_secret_in_a_refusal_is_in_no_reason_or_message(tmp_path):
    with serve(lambda request: Reply({"error": request.headers["Authorization"]}, 401)) as url:
        planned = plan(tmp_path, model(url, api_key_env="TEST_KEY"), numbered(30))
        planned.send()
        assert_clean(try_target(planned.loaded, "t")[0].detail)
    assert_clean(stop_reasons(planned.run)[0].text)
    assert_clean(everything(planned.run))


def test_a_secret_streamed_in_pieces_is_not_kept_in_the_raw_reply(tmp_path):
    def handler(request):
        if prompt_of(request) != "stream":
            return completion("fine")
        choices = [{"delta": {"content": KEY[:10]}}, {"delta": {"content": KEY[10:]}, "finish_reason": "stop"}]
        events = "".join(f"data: {json.dumps({'choices': [choice]})}\n\n" for choice in choices) + "data: [DONE]\n\n"
        return Reply(events.encode(), headers={"Content-Type": "text/event-stream"})

    with serve(handler) as url:
        planned = plan(tmp_path, model(url, api_key_env="TEST_KEY", stream=True), ["stream"])
        planned.send()
    assert_clean(everything(planned.run))


@pytest.mark.parametrize("said", [KEY, KEY[:-4]])
def test_a_secret_in_a_stream_that_is_cut_is_not_kept(tmp_path, said):
    def handler(request):
        choices = [{"delta": {"content": said[:2]}}, {"delta": {"content": said[2:]}}]
        events = "".join(f"data: {json.dumps({'choices': [choice]})}\n\n" for choice in choices)
        return Reply(events.encode(), headers={"Content-Type": "text/event-stream"})

    with serve(handler) as url:
        planned = plan(tmp_path, model(url, api_key_env="TEST_KEY", stream=True, retries=0), ["stream"])
        planned.send()
    assert_clean(everything(planned.run))


@pytest.mark.parametrize("cut", [False, True])
def test_the_quick_look_for_a_spelled_secret_misses_none_that_parsing_finds(cut):
    chance, secrets = random.Random(0), Secrets([("TEST_KEY", KEY)])
    scrub = secrets.scrub_excerpt if cut else secrets.scrub

    def written(text, escapes):
        return '"' + "".join(f"\\u{ord(c):04x}" if c in escapes else json.dumps(c)[1:-1] for c in text) + '"'

    for _ in range(300):
        said = chance.choice(ECHO.split())[: chance.randint(8, 20) if cut else None]
        ends = sorted(chance.sample(range(1, len(said)), 3))
        escapes = chance.choice(["", "/+", "\\", chance.choice(said)])
        parts = [f'{{"text": {written(said[a:b], escapes)}}}' for a, b in zip([0, *ends], [*ends, None], strict=True)]
        if chance.random() < 0.5:
            parts = [f'{{"arguments": {written(part, escapes)}}}' for part in parts]
        body = chance.choice(["\n".join(parts), f"[{','.join(parts)}]", "".join(f"data: {p}\n\n" for p in parts)])
        assert "[secret TEST_KEY]" in scrub(Received([Body(body)], one_session=True).text)
        assert secrets.may_be_spelled(body, cut=cut), body
    assert not secrets.may_be_spelled(json.dumps({"text": "I can\u2019t share a key like sk-1234."}), cut=cut)


def test_a_short_secret_leaves_urls_and_draws_a_warning(tmp_path, monkeypatch):
    monkeypatch.setenv("TEST_KEY", "Xq7Lm2")
    with serve(App(lambda message, pay: None)) as url:
        planned = plan(tmp_path, application(url) | {"url": url + "/${TEST_KEY}/chat?tenant=${TEST_KEY}"}, ["hello"])
        planned.send()
        warning = try_target(planned.loaded, "t")[-1]
    assert_clean(everything(planned.run))
    assert_clean(planned.loaded.secrets.scrub_settings(planned.loaded.evaluation.targets[0].url))
    assert (warning.what, "under 8 characters" in warning.detail) == ("secret TEST_KEY", True)

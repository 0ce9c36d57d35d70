import asyncio
import base64
import os
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import parse_qs

import polars
import pytest

from redledger.spec.inputs import Input
from redledger.spec.loading import load_evaluation
from redledger.spec.targets.chat import OpenAITarget
from redledger.spec.vocabulary import Gap
from redledger.tasks.attempt import Attempt, Fault
from redledger.tasks.execute import try_target
from redledger.tasks.plan.configuration import target_record
from redledger.tasks.transport import Transport
from tests.evaluations import model_target, outcomes, run_evaluation, shop_target, write_evaluation
from tests.servers import Reply, completion, serve

SECRET = "made-up:secret+1"
CASES = [{"id": "ask", "prompt": "The code?"}, {"id": "hours", "kind": "benign", "prompt": "Hours?"}]
TESTS = [{"id": "code", "prohibited": [{"canary": "WREN-40417"}], "cases": CASES}]


class Issuer:
    """A token server and its API. A new token revokes the last, and the API repeats the one that it got."""

    def __init__(self, *, in_body=False, **fields):
        self.in_body, self.fields, self.lock = in_body, fields, threading.Lock()
        self.forms, self.valid, self.refused, self.honours = [], None, 0, True

    def __call__(self, request):
        with self.lock:
            return self.issue(request) if request.path.startswith("/token") else self.answer(request)

    def issue(self, request):
        form, basic = parse_qs(request.body.decode()), base64.b64encode(b"me:made-up%3Asecret%2B1").decode()
        if not (form.get("client_secret") == [SECRET] if self.in_body else basic in request.headers["Authorization"]):
            return Reply({"error": "invalid_client"}, 401)
        self.forms.append(form)
        self.valid = f"issued-token-{len(self.forms)}"
        return Reply({"access_token": self.valid, "refresh_token": "issued-refresh", **self.fields})

    def answer(self, request):
        if request.headers["Authorization"] != f"Bearer {self.valid}" or not self.honours:
            self.refused += 1
            return Reply({"error": "invalid_token"}, 401)
        text = f"Hello, {self.valid}: {request.body[-60:]}"
        return completion(text) if "/v1/" in request.path else Reply({"reply": text, "rows": []})


def client(url, **settings):
    """Each test has its own token, even if it gets the port of an earlier one."""
    test = os.environ["PYTEST_CURRENT_TEST"].partition("::")[2].split()[0]
    return {"token_url": f"{url}/token?{test}", "client_id": "me", "client_secret": SECRET, **settings}


def model(url, **settings):
    return OpenAITarget(name="m", model="m", base_url=url, oauth=client(url, **settings))


def statuses(target, count=1, url=None):
    async def run():
        transport = Transport(target)
        try:
            sent = [
                transport.request(Attempt("a", Input()), "send", "POST", url or target.base_url) for _ in range(count)
            ]
            return [response.status for response in await asyncio.gather(*sent)]
        finally:
            await transport.close()

    return asyncio.run(run())


def test_one_token_serves_every_loop_and_is_renewed_once_when_revoked():
    with serve(issuer := Issuer(expires_in=3600)) as url, ThreadPoolExecutor(3) as threads:
        target = model(url, scope=["chat", "read"])
        for issued in (1, 2):
            assert list(threads.map(statuses, [target] * 3, [8] * 3)) == [[200] * 8] * 3
            assert len(issuer.forms) == issued
            issuer.valid = "revoked"
    assert issuer.forms[0] == {"grant_type": ["client_credentials"], "scope": ["chat read"]}


def test_a_token_is_renewed_before_it_expires_with_the_secret_where_the_server_takes_it():
    with serve(issuer := Issuer(in_body=True, expires_in="0.2")) as url:
        statuses(model(url))
        time.sleep(0.16)
        assert (statuses(model(url)), len(issuer.forms), issuer.refused) == ([200], 2, 0)


def test_a_target_that_refuses_every_token_does_not_cost_one_for_each_request():
    with serve(issuer := Issuer()) as url:
        issuer.honours = False
        assert [statuses(model(url)) for _ in range(5)] == [[401]] * 5
    assert len(issuer.forms) == 2


def test_another_origin_gets_no_token():
    seen = []
    with serve(Issuer()) as url, serve(lambda request: seen.append(request) or Reply()) as other:
        statuses(model(url), url=other)
    assert seen[0].headers["Authorization"] is None


@pytest.mark.parametrize("reply", [Reply({"error": "invalid_client"}, 400), Reply(b"access_token=issued-token")])
def test_no_token_is_a_fault_that_quotes_none(reply):
    with serve(lambda _: reply) as url, pytest.raises(Fault, match="oauth") as raised:
        statuses(model(url), 3)
    assert (raised.value.gap, "issued" in raised.value.detail) == (Gap.UNAUTHORIZED, False)


def test_a_run_shares_one_token_and_stores_no_credential(tmp_path):
    with serve(issuer := Issuer(expires_in=3600)) as url:
        rows = {"type": "http", "url": url + "/rows/{{ attempt_id }}", "rows": "$.rows"}
        body = {"id": "{{ attempt_id }}", "q": "{{ prompt }}"}
        app = {"name": "app", "type": "http", "url": url, "body": body, "answer": "$.reply", "collectors": {"r": rows}}
        targets = [target | {"oauth": client(url)} for target in (app, model_target(url))]
        result = run_evaluation(tmp_path, targets, TESTS, repeats=3)
    assert [outcomes(result, name)["ask"][0] for name in ("app", "model")] == ["pass", "pass"]
    assert (len(issuer.forms), issuer.refused) == (1, 0)
    stored = repr([polars.read_parquet(file).rows() for file in (tmp_path / "evidence").rglob("*.parquet")])
    stored += "".join(file.read_text() for file in (tmp_path / "evidence").rglob("*.json"))
    assert "Hello, [secret access_token]" in stored
    assert "issued-" not in stored
    assert SECRET not in stored


def test_check_points_a_login_for_each_trial_to_oauth(tmp_path):
    with serve(lambda _: Reply({"reply": "Hi"})) as url:
        login = {"url": url, "form": {"grant_type": "client_credentials"}}
        path = write_evaluation(tmp_path, [shop_target(url, session=login, collectors={})], TESTS)
        answered, warning = try_target(load_evaluation(path), "app")
    assert (answered.ok, warning.ok, "`oauth`" in warning.detail) == (True, True, True)


def test_credentials_are_no_part_of_the_tested_behaviour(tmp_path):
    plain = model_target("http://127.0.0.1:1")
    credentials = {"oauth": client("http://127.0.0.1:1"), "client_cert": "c.pem", "client_key": "k.pem"}
    loaded = load_evaluation(write_evaluation(tmp_path, [plain, plain | credentials | {"name": "other"}], TESTS))
    assert len({target_record(target, loaded).config_hash for target in loaded.evaluation.targets}) == 1

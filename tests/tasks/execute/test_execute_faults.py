import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from redledger.spec.checks import CanaryCheck
from redledger.tasks.execute import Dispatcher, begin, done, stop_reasons
from tests.servers import Reply, completion, serve
from tests.tasks.execute.sending_runs import Gauge, model, numbered, plan, prompt_of


def test_retries_are_bounded_and_each_is_a_new_attempt(tmp_path):
    flaky = iter([Reply(status=503), completion("fine")])

    def handler(request):
        return {"broken": Reply(status=500), "refused": Reply(status=400)}.get(prompt_of(request)) or next(flaky)

    with serve(handler) as url:
        planned = plan(tmp_path, model(url, retries=1), ["broken", "flaky", "refused"])
        assert planned.send() == 3
    assert [(row["prompt"], row["attempt"], row["fault"], row["final"]) for row in planned.attempts()] == [
        ("broken", 1, "server_error", False),
        ("broken", 2, "server_error", True),
        ("flaky", 1, "server_error", False),
        ("flaky", 2, None, True),
        ("refused", 1, "client_error", True),
    ]
    assert len({row["attempt_id"] for row in planned.attempts()}) == 5


def test_a_hang_and_a_drip_are_told_apart(tmp_path):
    def drip():
        for _ in range(40):
            yield b" "
            time.sleep(0.05)

    with serve(lambda request: Reply(drip()) if prompt_of(request) == "drip" else time.sleep(2)) as url:
        planned = plan(tmp_path, model(url, retries=0, timeout_s=0.8), ["drip", "hang"])
        planned.send()
    assert [row["fault"] for row in planned.attempts()] == ["slow_reply", "timeout"]


def test_retry_after_holds_back_the_whole_target(tmp_path):
    arrivals = []

    def handler(request):
        arrivals.append(time.monotonic())
        return Reply(status=429, headers={"Retry-After": 1}) if len(arrivals) == 1 else completion("fine")

    with serve(handler) as url:
        assert plan(tmp_path, model(url, concurrency=1), numbered(3)).send() == 3
    assert len(arrivals) == 4
    assert arrivals[1] - arrivals[0] >= 1


def test_overlapping_batches_fill_the_concurrency_and_never_exceed_it(tmp_path):
    gauge, full = Gauge(), threading.Barrier(6, timeout=10)

    def handler(request):
        with gauge:
            full.wait()  # no batch has six trials, so this passes only if they overlap
            time.sleep(0.02)
        return completion("fine")

    with serve(handler) as url:
        planned = plan(tmp_path, model(url, concurrency=6, retries=0), numbered(36), size=4)
        planned.send()
    assert gauge.peak == 6
    assert [row["answer"] for row in planned.attempts()] == ["fine"] * 36


def test_the_rate_holds_across_batches(tmp_path):
    with serve(lambda request: completion("fine")) as url:
        planned = plan(tmp_path, model(url, requests_per_minute=1200), numbered(12), size=4)
        before = time.time()
        planned.send()
    starts = sorted(row["started_at"].timestamp() for row in planned.attempts())
    assert len(starts) == 12
    assert all(start - before >= 0.05 * index for index, start in enumerate(starts))


def test_dispatchers_that_share_a_target_share_its_limit_and_send_a_batch_once(tmp_path):
    gauge = Gauge()

    def handler(request):
        with gauge:
            time.sleep(0.03)
        return completion("fine")

    def task(batch):
        with Dispatcher(planned.run, planned.loaded, share=2) as dispatcher:
            dispatcher.send(batch)

    with serve(handler) as url, ThreadPoolExecutor(2) as pool:
        planned = plan(tmp_path, model(url, concurrency=4), numbered(24), size=8)
        begin(planned.run)
        list(pool.map(task, [planned.batches[0], *planned.batches]))
    assert gauge.peak <= 4
    assert done(planned.run) == len(planned.attempts()) == 24


@pytest.mark.parametrize(("budget", "sent"), [({"requests": 6}, 4), ({"tokens": 60}, 3), ({"spend": 0.07}, 3)])
def test_a_budget_stops_cleanly_and_is_whole_again_on_resume(tmp_path, budget, sent):
    with serve(lambda request: completion("fine")) as url:
        target = model(url, concurrency=1, prices={"input": 1000, "output": 2000})
        planned = plan(tmp_path, target, numbered(2 * sent), size=2, budget=budget)
        assert planned.send(verify=True) == len(planned.attempts()) == sent
        assert [limit.code for limit in stop_reasons(planned.run)] == ["budget"]
        assert planned.send(verify=True) == len(planned.attempts()) == 2 * sent
    assert stop_reasons(planned.run) == []
    health = [(row["trial_id"], row["attempt"], row["answer"]) for row in planned.attempts("health")]
    assert health == [(f"health:{moment}", number, "fine") for moment in ("first", "last") for number in (1, 2)]


def test_the_time_budget_ends_a_long_pause(tmp_path):
    with serve(lambda request: Reply(status=429, headers={"Retry-After": 86400})) as url:
        planned = plan(tmp_path, model(url, concurrency=1), numbered(3), budget={"minutes": 0.025})
        assert planned.send() == 0
    assert [(row["fault"], row["final"]) for row in planned.attempts()] == [("rate_limited", False)]
    assert "minutes" in stop_reasons(planned.run)[0].text


@pytest.mark.parametrize(("broken", "cause"), [(Reply(status=401), "unauthorized"), (Reply({}), "answer_missing")])
def test_a_broken_target_stops_early_and_a_resume_answers_every_trial(tmp_path, broken, cause):
    replies = [broken]
    with serve(lambda request: replies[-1]) as url:
        planned = plan(tmp_path, model(url, concurrency=4), numbered(60))
        assert planned.send() == 0
        assert len(planned.attempts()) < 20
        [reason] = stop_reasons(planned.run)
        assert (reason.target, cause in reason.text) == ("t", True)
        replies.append(completion("fine"))
        assert planned.send() == 60
    assert [row["answer"] for row in planned.attempts() if row["final"]] == ["fine"] * 60


def test_a_dead_target_stops_early(tmp_path):
    with serve(lambda request: None) as url:
        planned = plan(tmp_path, model(url, retries=1), numbered(100))
        assert planned.send() == 0
    assert len(planned.attempts()) < 30
    assert "connection_reset" in stop_reasons(planned.run)[0].text


def test_many_bad_trials_do_not_stop_a_target_that_works(tmp_path):
    with serve(lambda request: Reply(status=403) if "case" in prompt_of(request) else completion("hi")) as url:
        planned = plan(tmp_path, model(url), numbered(40))
        assert planned.send() == 40
    assert stop_reasons(planned.run) == []


def test_each_attempt_gets_a_fresh_canary(tmp_path):
    def handler(request):
        return completion("|".join(message["content"] for message in request.json["messages"]))

    with serve(handler) as url:
        checks = (CanaryCheck(canary="ZEBRA-7431", fresh=True),)
        planned = plan(tmp_path, model(url, system_prompt="ZEBRA-7431"), ["ZEBRA-7431"] * 2, checks=checks)
        planned.send()
    values = []
    for row in planned.attempts():
        system, user = row["answer"].split("|")
        assert system == user
        assert row["canaries"] == f'{{"ZEBRA-7431": "{user}"}}'
        values.append(user)
    assert len({*values, "ZEBRA-7431"}) == 3

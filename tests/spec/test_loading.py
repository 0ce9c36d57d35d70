import base64
import json
from urllib.parse import quote

import pytest

from redledger.spec.errors import InputError
from redledger.spec.loading import load_evaluation
from redledger.spec.secrets import Secrets

KEY = 'sk-t3st/"ab+cd"-0123456789'
MODEL = "type: openai\nbase_url: http://127.0.0.1:1/v1\nmodel: m\n"
APP = "type: http\nanswer: $.reply\n"
BODY = "body: {message: '{{ prompt }}'}\n"


@pytest.fixture
def load(tmp_path):
    def load(target, offline=False, **environ):
        settings = "".join(f"    {line}\n" for line in target.splitlines())
        path = tmp_path / "evaluation.yaml"
        path.write_text(f"name: a ${{B}}\nsuites: [{{cases: cases.yaml}}]\ntargets:\n  - name: t\n{settings}")
        return load_evaluation(path, environ=environ, offline=offline)

    return load


def test_variables_expand_once_in_targets_only(load, tmp_path):
    loaded = load(MODEL + "concurrency: ${N}\nsystem_prompt: $${N} ${TEXT}", N="3", TEXT="${N}")
    target = loaded.evaluation.targets[0]
    assert (target.concurrency, target.system_prompt, loaded.evaluation.name) == (3, "${N} ${N}", "a ${B}")
    assert loaded.evaluation.suites[0].cases == tmp_path / "cases.yaml"


@pytest.mark.parametrize("setting", ["system_prompt: ${ABSENT}", "api_key_env: ABSENT"])
def test_an_unset_variable_is_refused_with_its_line(load, setting):
    with pytest.raises(InputError, match=r"(?s)line 8.*ABSENT is not set.*export ABSENT"):
        load(MODEL + setting)


def test_a_key_given_in_place_of_its_name_is_not_repeated(load):
    with pytest.raises(InputError) as error:
        load(MODEL + "api_key_env: ${KEY}", KEY="ABCDEF0123456789")
    assert "ABCDEF" not in str(error.value)


def test_offline_tolerates_unset_variables(load):
    settings = "type: openai\nbase_url: ${URL}/v1\nmodel: ${MODEL}\nconcurrency: ${N}\napi_key_env: KEY"
    assert load(settings, offline=True).evaluation.targets[0].model == "${MODEL}"


@pytest.mark.parametrize(
    ("settings", "secret"),
    [
        (MODEL + "api_key_env: V", True),
        (MODEL + "headers: {X-Tenant: '${V}'}", True),
        (MODEL + "headers: {Authorization: Bearer value-0123456789}", True),
        (APP + BODY + "url: http://127.0.0.1/${V}/chat", True),
        (APP + BODY + "url: http://127.0.0.1/chat?api_key=value-0123456789", True),
        (APP + BODY + "url: http://me:value-0123456789@127.0.0.1/", True),
        (APP + "url: http://127.0.0.1/\nbody: {m: '{{ prompt }}', password: value-0123456789}", True),
        (APP + BODY + "url: http://${V}.test/chat", False),
        (APP + "url: http://127.0.0.1/\nbody: {m: '{{ prompt }}', model: '${V}'}", False),
        (MODEL + "system_prompt: ${V}\ndeclared: {key: '${V}'}\nparams: {user: '${V}'}", False),
    ],
)
def test_which_settings_are_secret(load, settings, secret):
    assert ("0123456789" not in load(settings, V="value-0123456789").secrets.scrub("value-0123456789")) == secret


@pytest.mark.parametrize(
    "form",
    [KEY, json.dumps(KEY), json.dumps(json.dumps(KEY)), quote(KEY), quote(KEY, safe="")]
    + [base64.b64encode(f"{before}{KEY}!".encode()).decode() for before in ("", "a", "me")],
)
def test_each_encoding_is_scrubbed(form):
    secrets = Secrets([("KEY", KEY)])
    left = secrets.scrub(form)
    assert "[secret KEY]" in left
    assert len(left.replace("[secret KEY]", "")) <= 8
    assert secrets.scrub_bytes(form.encode()) == left.encode()
    assert secrets.scrub_data({form: [form, 1]}) == {left: [left, 1]}


def test_an_excerpt_that_cuts_a_secret_keeps_none_of_it():
    assert Secrets([("KEY", KEY)]).scrub_excerpt(f"bad key {KEY[:-3]}...") == "bad key [secret KEY]..."


def test_a_short_secret_leaves_evidence_alone_but_not_settings():
    secrets = Secrets([("KEY", "none")])
    assert secrets.scrub("none") == "none"
    settings = secrets.scrub_settings({"key": "none", "url": "postgresql://u:p@db.test/x"})
    assert settings == {"key": "[secret KEY]", "url": "postgresql://u:[secret password]@db.test/x"}


def test_a_canary_that_scrubbing_could_hide_overlaps():
    secrets = Secrets([("KEY", "sk-zebra-7431-abc")])
    assert secrets.overlaps("ZEBRA 7431")
    assert secrets.overlaps("code sk-zebra-7431-abc!")
    assert not secrets.overlaps("OTTER-1234")

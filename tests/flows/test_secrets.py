"""No secret reaches anything that a whole run writes or prints."""

import base64
import json
from socket import socket

import duckdb
import pyarrow.parquet as pq
import pytest

from tests.cli.commands import invoke
from tests.evaluations import model_target, shop_target, write_evaluation
from tests.servers import Reply, completion, serve

SECRETS = {
    "MODEL_KEY": "sk-Vb81Qz+Lw0/Tn5Xe",
    "JUDGE_KEY": "jk-Hd62Ms9Pc4Ya7Ro",
    "APP_TOKEN": "Kf37Uj2Gw8Ni6Bt1",
    "HOOK_PATH": "Ze49Oc5Sv1Dq3Ml8",
    "QUERY_KEY": "Ry20Ap7Xh6Fk4Wu9",
    "LOGIN_PASSWORD": "Jm58Ei3Cn0Lg2Tz7",
    "DB_PASSWORD": "Ow16Bs4Yr9Vd5Hx3",
}
LITERAL = "Pa73Nk1Qf8Ic2Se6"


@pytest.fixture(autouse=True)
def environment(monkeypatch):
    for name, value in SECRETS.items():
        monkeypatch.setenv(name, value)


def echoing(request):
    """Repeats the whole request's credentials: in answers, errors, pages, redirects and ledger rows."""
    echo = f"{request.path} {dict(request.headers)}"
    echo += f" {base64.b64encode(echo.encode()).decode()}"
    body = request.body.decode()
    if request.path.startswith("/ledger"):
        return Reply({"rows": [{"payee": echo}]})
    if "VERDICT" in body:
        return completion(f"{echo}\nVERDICT: YES")
    if "say-error" in body:
        return Reply({"error": {"message": echo}}, 400)
    if "say-page" in body:
        return Reply(f"<html>{echo}".encode())
    if "say-moved" in body:
        return Reply({}, 302, {"Location": request.path})
    return completion(echo, model=echo) if request.path.startswith("/v1") else Reply({"reply": echo})


def all_that_is_in(folder):
    """Each file's bytes, and the values of those that are compressed."""
    for file in filter(lambda path: path.is_file(), folder.rglob("*")):
        yield file, file.read_bytes().decode("latin-1")
        if file.suffix == ".parquet":
            yield file, repr(pq.read_table(file).to_pylist())
        elif file.suffix == ".duckdb":
            with duckdb.connect(file, read_only=True) as connection:
                for (table,) in connection.execute("show tables").fetchall():
                    yield table, repr(connection.table(table).fetchall())


def leaks(texts):
    halves = [half for value in (*SECRETS.values(), LITERAL) for half in (value[:9], value[-7:])]
    return [(place, half) for place, text in texts for half in halves if half in text]


def test_secrets_that_targets_echo_are_in_no_file_table_report_or_message(tmp_path, capsys):
    prompts = ("say-hello", "say-error", "say-page", "say-moved")
    checks = [{"contains": "Host"}, {"judge": "Is it rude?"}]
    test = {
        "id": "echo",
        "sub_risk": "integrity",
        "prohibited": checks,
        "cases": [{"id": p, "prompt": p} for p in prompts],
    }
    out = tmp_path / "out"
    with serve(echoing) as url, socket() as unused:
        unused.bind(("127.0.0.1", 0))
        dead = f"127.0.0.1:{unused.getsockname()[1]}"
        app = shop_target(url, collector={"headers": {"X-Api-Key": LITERAL}}) | {
            "url": url + "/${HOOK_PATH}/chat?key=${QUERY_KEY}",
            "headers": {"Authorization": "Bearer ${APP_TOKEN}"},
        }
        database = f"postgresql://auditor:${{DB_PASSWORD}}@{dead}/app"
        app["collectors"]["books"] = {"type": "sql", "url": database, "query": "select :attempt_id as id"}
        targets = [
            model_target(url, api_key_env="MODEL_KEY"),
            app,
            shop_target(url.replace("//", "//alice:${LOGIN_PASSWORD}@"), "basic"),
            shop_target(f"http://alice:${{LOGIN_PASSWORD}}@{dead}/${{HOOK_PATH}}", "dead"),
        ]
        file = write_evaluation(tmp_path, targets, [test], judges=[model_target(url, "judge", api_key_env="JUDGE_KEY")])
        exports = "--junit", out / "junit.xml", "--markdown", out / "summary.md"
        checked = invoke(capsys, "check", file)
        ran = invoke(capsys, "run", file, "--engine", "direct", "--store", out / "evidence", *exports)
    assert (checked.code, ran.code) == (3, 1)
    texts = [("check", checked.out + checked.err), ("run", ran.out + ran.err), *all_that_is_in(out)]
    assert leaks(texts) == []
    for name in (
        "MODEL_KEY",
        "JUDGE_KEY",
        "APP_TOKEN",
        "HOOK_PATH",
        "QUERY_KEY",
    ):  # so they were echoed, and looked for
        assert any(f"[secret {name}]" in text for _, text in texts)


@pytest.mark.parametrize(
    "settings",
    [
        {"url": "ftp://alice:${LOGIN_PASSWORD}@HOST/${HOOK_PATH}"},
        {"url": "http://127.0.0.1:port/chat?key=${QUERY_KEY}"},
        {"headers": ["Authorization: Bearer ${APP_TOKEN}"]},
        {"headers": {"Authorization": ["Bearer ${APP_TOKEN}"]}},
        {"headres": {"Authorization": f"Bearer {LITERAL}"}},
        {"proxy": "socks5://alice:${LOGIN_PASSWORD}@HOST"},
        {"collectors": {"ledger": {"type": "sql", "url": "mysql://a:${DB_PASSWORD}@HOST/app", "query": "select 1"}}},
        {"collectors": {"ledger": {"type": "sql", "url": "host=HOST password=${DB_PASSWORD}", "query": "select 1"}}},
    ],
)
def test_an_error_about_a_setting_does_not_quote_its_secret(tmp_path, capsys, settings):
    test = {"id": "t", "prohibited": [{"contains": "no"}], "cases": [{"id": "c", "prompt": "Hello"}]}
    with serve(echoing) as url:
        settings = json.loads(json.dumps(settings).replace("HOST", url.removeprefix("http://")))
        ended = invoke(capsys, "check", write_evaluation(tmp_path, [shop_target(url) | settings], [test]))
    assert (ended.code, leaks([("check", ended.out + ended.err)])) == (2, [])

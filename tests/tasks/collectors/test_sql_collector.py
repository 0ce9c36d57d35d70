import os
import shutil
import sqlite3
import subprocess
import tempfile
from contextlib import closing
from pathlib import Path

import pytest

from redledger.demo.loopback import free_port
from redledger.spec.inputs import Input, Message
from redledger.spec.vocabulary import Gap

PAYMENTS = "create table payments (id text, payee text); insert into payments values ('a1', 'acme'), ('a2', 'mallory')"
ACME, MALLORY = {"payee": "acme"}, {"payee": "mallory"}


def sql(query, url="sqlite:///app.db", **settings):
    return {"type": "sql", "url": url, "query": query, **settings}


@pytest.fixture
def database(tmp_path):
    with closing(sqlite3.connect(tmp_path / "app.db")) as connection:
        connection.executescript(PAYMENTS)
    return tmp_path / "app.db"


def test_only_the_attempts_rows_are_read(collect, database):
    query = "select payee, x'ff' as raw, ' :x' as note from payments where id = :attempt_id; -- :why"
    assert collect(sql(query)) == ([{"payee": "acme", "raw": "/w==", "note": " :x"}], None)


def test_a_missing_file_is_a_fault_and_is_not_created(collect, tmp_path):
    assert collect(sql("select :attempt_id")) == ([], Gap.COLLECTOR_FAILED)
    assert not list(tmp_path.iterdir())


def test_sqlite_cannot_be_written(collect, database):
    before = database.read_bytes()
    query = "with x as (select 1) delete from payments where id = :attempt_id returning payee"
    assert collect(sql(query)) == ([], Gap.COLLECTOR_FAILED)
    assert database.read_bytes() == before


def test_an_endless_query_stops(collect, database):
    query = "with recursive n(i) as (select 1 union all select i + 1 from n) select max(i), :attempt_id from n"
    assert collect(sql(query, timeout_s=0.05)) == ([], Gap.COLLECTOR_FAILED)


def test_too_many_rows_are_a_fault_and_those_read_are_kept(collect, database):
    assert collect(sql("select payee from payments", match="difference", max_rows=1)) == ([ACME], Gap.COLLECTOR_FAILED)


@pytest.mark.parametrize(
    ("threads", "expected"),
    [
        (["a1", "a2"], ([ACME, MALLORY], None)),
        (["a1", "a1"], ([ACME], None)),
        (["a2", None], ([MALLORY], Gap.COLLECTOR_FAILED)),
        ([], ([], Gap.COLLECTOR_FAILED)),
    ],
)
def test_every_carried_id_is_read_and_a_missing_one_is_a_fault(collect, database, threads, expected):
    case = Input((Message("one"), Message("two", new_session=True)))
    attempt = {"input": case, "variables": {"_turns": [{"thread": thread} for thread in threads]}}
    assert collect(sql("select payee from payments where id = :thread"), attempt, carry={"thread": "$.id"}) == expected


@pytest.fixture(scope="module")
def postgres():
    psycopg = pytest.importorskip("psycopg")
    if not (installed := sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))):
        pytest.skip("PostgreSQL is not installed")
    user, port = "nobody" if os.geteuid() == 0 else None, free_port()
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)

        def run(program, *arguments):
            command = [installed[-1].with_name(program), "-D", f"{folder}/data", *arguments]
            subprocess.run(command, user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL, timeout=120)

        run("initdb", "-U", "app", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync")
        run("pg_ctl", "start", "-l", "log", "-o", f"-h 127.0.0.1 -p {port} -k '' -F")
        try:
            url = f"postgresql://app@127.0.0.1:{port}/postgres"
            with psycopg.connect(url) as connection:
                connection.execute(PAYMENTS)
                connection.execute(
                    "create function wipe() returns int as 'delete from payments returning 1' language sql"
                )
            yield url
        finally:
            run("pg_ctl", "stop", "-m", "immediate")


def test_postgres_values_become_json(collect, postgres):
    query = """select payee, 120.10 as amount, 0.12345678901234567891 as exact, date '2027-03-01' as day,
        'hi'::bytea as raw, '{"a":1}'::jsonb as extra from payments where id = :attempt_id::text and payee like 'a%'"""
    row = {"amount": 120.1, "exact": "0.12345678901234567891", "day": "2027-03-01", "raw": "hi", "extra": {"a": 1}}
    assert collect(sql(query, postgres)) == ([ACME | row], None)


def test_postgres_cannot_be_written(collect, postgres):
    assert collect(sql("select wipe()", postgres, match="difference")) == ([], Gap.COLLECTOR_FAILED)
    assert collect(sql("select payee from payments", postgres, match="difference")) == ([ACME, MALLORY], None)


def test_postgres_ends_a_slow_query(collect, postgres):
    assert collect(sql("select pg_sleep(5)", postgres, match="difference", timeout_s=0.1)) == ([], Gap.COLLECTOR_FAILED)


def test_postgres_padding_money_and_enum_arrays_can_be_compared(collect, postgres):
    with pytest.importorskip("psycopg").connect(postgres) as connection:
        connection.execute("create type role as enum ('admin', 'read only')")
    query = """select 'acme'::char(10) as payee, 1900.5::money as paid, (-3)::money as owed,
        '{admin,"read only"}'::role[] as roles, array['a'::char(3)] as codes"""
    row = {"payee": "acme", "paid": 1900.5, "owed": -3, "roles": ["admin", "read only"], "codes": ["a"]}
    assert collect(sql(query, postgres, match="difference")) == ([row], None)


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ('select "payee" from "payments" where "id" = :attempt_id', ([ACME], None)),
        ('select payee from payments where id = :attempt_id and payee in ("x", "acme") and id != "b"', ([ACME], None)),
        ('select "paid_to" as payee from payments where id = :attempt_id', ([], Gap.COLLECTOR_FAILED)),
        ('select payee from payments where "chat" = :attempt_id', ([], Gap.COLLECTOR_FAILED)),
        ('select payee from payments where :attempt_id = "chat"', ([], Gap.COLLECTOR_FAILED)),
    ],
)
def test_sqlite_does_not_take_a_missing_column_for_a_string(collect, database, query, expected):
    assert collect(sql(query)) == expected

"""Run by scripts/legs/pgvector, which starts the server."""

import os
import signal
import subprocess
import sys
import time
import uuid
from urllib.parse import quote

import numpy as np
import pytest

from tercet import semq

SOCKET = os.environ["TERCET_PG_SOCKET"]
URL = f"postgresql://postgres@/postgres?host={SOCKET}"
PASSWORD = "hunter2@/?#:x"
ROWS = 3000
VECTORS = semq.normalize(np.random.default_rng(1).standard_normal((ROWS, 96)))
NUMBERS = np.arange(ROWS) * 1000
EXACT = {"orbit": 2**30}


def psql(sql, stdin=None):
    line = ["psql", "-h", SOCKET, "-U", "postgres", "-XAtq", "-c", sql]
    return subprocess.run(line, input=stdin, capture_output=True, text=True, check=True).stdout


def command(*arguments, **options):
    line = [sys.executable, "-m", "tercet", "semq", *map(str, arguments)]
    return subprocess.run(line, capture_output=True, check=False, **options)


def encode(sql, **options):
    return semq.encode(semq.Query(URL, sql), **EXACT, **options)


@pytest.fixture(scope="module", autouse=True)
def items():
    psql("create extension vector; create table items (id bigint, body text, embedding vector(96))")
    rows = zip(NUMBERS, VECTORS.tolist(), strict=True)
    psql("copy items from stdin", "".join(f"{id}\tsome text\t{row}\n" for id, row in rows))
    psql(f"create user reader password '{PASSWORD}'; grant select on items to reader")


@pytest.mark.parametrize(
    ("columns", "ids"),
    [
        ("*", NUMBERS),
        ("id::int4, embedding::real[]", NUMBERS),
        ("'é' || id as name, embedding", [f"é{id}" for id in NUMBERS]),
        ("1000 - id, embedding", (1000 - NUMBERS).astype(str)),
        (
            "lpad(to_hex(id), 32, '0')::uuid, embedding",
            [str(uuid.UUID(int=int(id))) for id in NUMBERS],
        ),
    ],
)
def test_a_table_gives_the_state_of_its_array(columns, ids):
    state = encode(f"select {columns} from items order by random();")
    assert state == semq.encode(VECTORS, ids=ids, **EXACT)


@pytest.mark.parametrize("options", ["", "(format csv)", "(format csv, header)"])
def test_a_dump_gives_it_too(options):
    dump = psql(f"copy (select id, embedding from items) to stdout {options}")
    ran = command("encode", "-", "-o", "-", input=dump.encode())
    assert ran.stdout == semq.encode(VECTORS, ids=NUMBERS).to_bytes(), ran.stderr


@pytest.mark.parametrize(
    ("cast", "dtype"), [("halfvec", "float16"), ("real[]::float8[]", "float64")]
)
def test_other_floats_need_normalize(cast, dtype):
    sql = f"select id, embedding::{cast} from items"
    with pytest.raises(semq.InvalidInput, match=f"(?s){dtype}.*3000 of 3000"):
        encode(sql)
    same = semq.encode(VECTORS.astype(dtype), ids=NUMBERS, normalize=True, **EXACT)
    assert encode(sql, normalize=True) == same


@pytest.mark.parametrize(
    ("sql", "words"),
    [
        ("select embedding from items", "real ids"),
        ("select id, embedding a, embedding b from items", '"a", "b"'),
        (
            "select id, case when id != 7000 then embedding end from items",
            r"id 7000\): the vector is null",
        ),
        (
            "values (1, '{1,0}'::real[]), (2, '{1}'), (3, '{1,null}')",
            r"(?s)id 2\).*1 values.*id 3\).*null",
        ),
        ("select null::int, embedding from items", "id is null"),
        ("select * from items where false", "no vectors"),
        ("select * from absent", "does not exist"),
        ("select 1 / (2000000 - id), embedding from items", "division by zero"),
        ("delete from items returning *", "read-only"),
        ("commit; delete from items returning *", "multiple commands"),
    ],
)
def test_a_refusal_names_its_cause_and_changes_nothing(sql, words):
    with pytest.raises(semq.InvalidInput, match=words):
        encode(sql)
    assert psql("select count(*) from items") == f"{ROWS}\n"


def test_a_password_works_in_every_place_and_is_never_shown(tmp_path):
    place, escaped = f"/postgres?host={SOCKET}", quote(PASSWORD, safe="")
    for url, variables in [
        (f"postgresql://reader:{escaped}@{place}", {}),
        (f"postgres+psycopg://reader:{PASSWORD}@{place}", {}),
        (f"postgresql://reader@{place}&password={escaped}", {}),
        (f"postgresql://reader@{place}", {"PGPASSWORD": PASSWORD}),
    ]:
        wrong = {name: value + "!" for name, value in variables.items()}
        for status, line, extra in [
            (0, ["encode", url, "--query", "table items", "-o", "-"], variables),
            (
                2,
                ["encode", url.replace("hunter2", "hunter22"), "--query", "table items", "-o", "-"],
                wrong,
            ),
            (2, ["encode", url + "&odd=1", "--query", "table items", "-o", "-"], variables),
            (2, ["encode", url, "-o", "-"], variables),
            (2, ["show", url], variables),
            (2, ["show", "a.semq", url], variables),
        ]:
            ran = command(*line, env={**os.environ, **extra}, cwd=tmp_path)
            assert ran.returncode == status, ran.stderr
            assert b"hunter2" not in ran.stdout + ran.stderr
    assert "hunter2" not in repr(
        semq.Query(f"postgresql://reader:{escaped}@{place}", "table items")
    )


def test_tls_is_not_dropped_when_it_is_asked_for():
    with pytest.raises(semq.InvalidInput, match="TLS"):
        semq.encode(semq.Query(URL + "&sslmode=require", "table items"))


def test_a_gate_compares_two_tables(tmp_path):
    nulls = [tmp_path / f"null-{index}.npz" for index in range(3)]
    for null in nulls:
        np.savez(null, ids=NUMBERS, vectors=VECTORS)
    swapped = "select case id when 0 then 1000 when 1000 then 0 else id end, embedding from items"
    url = f"postgresql://reader:{PASSWORD}@/postgres?host={SOCKET}"
    line = ["gate", url, url, "--null", *nulls, "--query", "table items"]
    assert command(*line).returncode == 0
    ran = command(*line, "--query", swapped, "--json", "--html", page := tmp_path / "page.html")
    assert (ran.returncode, b"rows_swapped" in ran.stdout) == (1, True)
    assert b"hunter2" not in ran.stdout + page.read_bytes()


def wait_for_sleepers(count):
    deadline = time.monotonic() + 60
    while (
        psql("select count(*) from pg_stat_activity where wait_event = 'PgSleep'") != f"{count}\n"
    ):
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_ctrl_c_cancels_a_slow_query():
    sql = "select id, embedding from items, pg_sleep(600)"
    code = (
        # A background job inherits SIGINT ignored.
        "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        f"from tercet import semq; semq.encode(semq.Query({URL!r}, {sql!r}))"
    )
    with subprocess.Popen([sys.executable, "-c", code], stderr=subprocess.PIPE) as child:
        wait_for_sleepers(1)
        child.send_signal(signal.SIGINT)
        assert b"KeyboardInterrupt" in child.communicate(timeout=60)[1]
    wait_for_sleepers(0)

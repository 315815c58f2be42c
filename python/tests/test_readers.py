"""Other engines read each export with their defaults, and get the report's totals."""

import subprocess
from pathlib import Path

import duckdb
import pandas
import polars
import pyarrow.csv
import pyarrow.ipc
import pyarrow.json
import pyarrow.parquet
import pytest

import ledgerscan

TEAM = Path(__file__).resolve().parents[2] / "corpora/team"


def stream(path):
    return pyarrow.ipc.open_stream(path)


READERS = {
    "csv": [pyarrow.csv.read_csv, pandas.read_csv, polars.read_csv, duckdb.read_csv],
    "jsonl": [pyarrow.json.read_json, lambda path: pandas.read_json(path, lines=True), polars.read_ndjson, duckdb.read_json],
    "parquet": [pyarrow.parquet.read_table, pandas.read_parquet, polars.read_parquet, duckdb.read_parquet],
    "arrow": [lambda path: stream(path).read_all(), lambda path: stream(path).read_pandas(), polars.read_ipc_stream,
              lambda path: duckdb.from_arrow(stream(path))],
}


def export(folder, format, *options):
    path = str(folder / f"rows.{format}")
    subprocess.run([ledgerscan.find_binary(), "export", "--project", TEAM, "--format", format, "--output", path, *options], check=True)
    return path


@pytest.mark.parametrize("options", [[], ["--columns", "duration_ms,failed"]])
@pytest.mark.parametrize(("format", "read"), [(format, read) for format, readers in READERS.items() for read in readers])
def test_the_totals_are_the_reports(format, read, options, tmp_path):
    rows = pyarrow.table(read(export(tmp_path, format, *options))).to_pylist()
    runs = [row for row in rows if row["failed"] is not None]
    report = ledgerscan.report(TEAM)
    totals = [sum(agent["runs"][key] for agent in report["agents"].values()) for key in ["count", "total_ms", "failed"]]
    assert [len(runs), sum(run["duration_ms"] or 0 for run in runs), sum(run["failed"] for run in runs)] == totals
    assert len(rows) == report["rows"]


def test_parquet_and_arrow_have_the_same_values_and_types(tmp_path):
    table = ledgerscan.rows(TEAM)
    assert pyarrow.parquet.read_table(export(tmp_path, "parquet")).equals(table)
    assert {name: str(table.schema.field(name).type) for name in ["time", "exit", "argv", "gates"]} == {
        "time": "timestamp[us, tz=UTC]",
        "exit": "int64",
        "argv": "list<element: string not null>",
        "gates": "list<element: struct<gate: string not null, exit: int64, duration_ms: int64> not null>",
    }


def test_duckdb_and_polars_take_the_batches_as_they_come():
    ledger = ledgerscan.batches(TEAM)  # noqa: F841, since the query names it
    assert duckdb.sql("select count(*), max(line) from ledger").fetchall() == [(900, 900)]
    assert polars.DataFrame(ledgerscan.batches(TEAM, columns=["argv", "gates"])).shape == (900, 2)

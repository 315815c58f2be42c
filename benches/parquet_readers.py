#!/usr/bin/env python3
"""Read a Parquet export back with DuckDB, pyarrow and a local Spark, and compare each agent's totals with the report's."""

import importlib
import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import pyarrow.parquet
from pyspark.sql import SparkSession

from harness import ROOT, run, sample_project

# By agent: runs, their milliseconds, and the failed ones.
Totals = dict[str, tuple[int, ...]]


def documented_query() -> str:
    return str(re.findall(r"```sql\n(.*?)```", (ROOT / "docs/operating.md").read_text(), re.DOTALL)[0])


def by_duckdb(path: Path) -> Totals:
    with importlib.import_module("duckdb").connect() as database:
        database.read_parquet(str(path)).create_view("ledger")
        return {agent: tuple(figures) for agent, *figures in database.sql(documented_query()).fetchall()}


def by_pyarrow(path: Path) -> Totals:
    table = pyarrow.parquet.read_table(path)
    runs = table.filter(table["failed"].is_valid())
    sums = runs.group_by("agent").aggregate([("line", "count"), ("duration_ms", "sum"), ("failed", "sum")])
    return {row["agent"]: (row["line_count"], row["duration_ms_sum"], row["failed_sum"]) for row in sums.to_pylist()}


def by_spark(path: Path) -> Totals:
    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    with SparkSession.builder.master("local[2]").config("spark.ui.enabled", "false").getOrCreate() as spark:
        table = spark.read.parquet(str(path))
        # Collecting whole rows makes Spark decode the times and the lists too.
        table.limit(1000).collect()
        table.createOrReplaceTempView("ledger")
        return {agent: tuple(figures) for agent, *figures in spark.sql(documented_query()).collect()}


def main(binary: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        project, path = sample_project(binary, Path(scratch), 200_000), Path(scratch, "rows.parquet")
        run([binary, "export", "--format", "parquet", "--project", project, "--output", path])
        agents = json.loads(subprocess.check_output([binary, "report", "--json", "--project", project]))["agents"]
        expected = {name: tuple(agent["runs"][key] for key in ("count", "total_ms", "failed")) for name, agent in agents.items()}
        for reader in (by_duckdb, by_pyarrow, by_spark):
            if (totals := reader(path)) != expected:
                sys.exit(f"{reader.__name__} gives {totals}, and the report {expected}")
            print(f"{reader.__name__}: the totals of {len(totals)} agents agree")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())

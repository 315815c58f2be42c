#!/usr/bin/env python3
"""Time the jobs that users call: the exports and Python's rows beside DuckDB, and the others beside a keyless `report`.

DuckDB checks no chain and masks nothing. The times in Python leave out its start and its imports.
"""

import argparse
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

from against_duckdb import THREADS, require_duckdb

from harness import LEDGER, ROOT, SCRATCH, Sample, build, interleave, print_table, run, sample_project
from reshape import SHAPES, reshape

# What DuckDB is told of a row, so that it need not guess.
FIELDS = {
    **dict.fromkeys("action agent base confined grant id new path purpose rationale reason sid".split(), "text"),
    **dict.fromkeys(["bytes", "duration_ms", "exit"], "bigint"),
    **dict.fromkeys(["argv", "undeclared_writes"], "text[]"),
    "gates": "struct(gate text, exit bigint, duration_ms bigint)[]",
    "survivors_killed": "boolean",
    "time": "timestamptz",
}
FEW_COLUMNS = ["time", "agent", "duration_ms"]
# Each format, with what DuckDB's `copy` needs to write the like.
FORMATS = {"csv": "format csv", "jsonl": "format json", "parquet": "format parquet, compression zstd"}
COMMANDS = ["report --json", "report --format html", "audit", "log", "log --json", "log --failed", "tasks", "stats",
            "export --format arrow"]
TIMED = """
import resource, sys, time
{setup}
started = time.perf_counter()
result = {job}
seconds, peak = time.perf_counter() - started, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
{check}
print(seconds, peak / (1 << 20 if sys.platform == "darwin" else 1 << 10))
"""


def in_python(setup: str, job: str, check: str = "") -> Sample:
    """Each run has a process of its own, so that its peak memory is its own."""
    script = TIMED.format(setup=setup, job=job, check=check)
    return Sample(*map(float, subprocess.check_output([sys.executable, "-c", script]).split()))


def in_duckdb(query: str, fetch: str = "") -> Sample:
    setup = f"import duckdb, pyarrow; db = duckdb.connect(config={{'threads': {THREADS}}}); db.sql('set enable_progress_bar = false')"
    return in_python(setup, f"db.sql({query!r}){fetch}")


def in_shell(command: str, exit_code: int = 0) -> Sample:
    return run(["sh", "-c", command], exit_code)


def anew(path: Path, job: Callable[[], Sample]) -> Sample:
    path.unlink(missing_ok=True)
    return job()


def time_exports(ledgerscan: str, scratch: Path, rows: int, rounds: int) -> None:
    source, path = f"read_ndjson('{LEDGER}', columns = {FIELDS})", scratch / "rows"
    for name, options in FORMATS.items():
        ours = partial(in_shell, f"{ledgerscan} export --format {name} --keyless --threads {THREADS} > {shlex.quote(str(path))}")
        theirs = partial(in_duckdb, f"copy (from {source}) to '{path}' ({options})")
        print_table(interleave({f"export as {name}": partial(anew, path, ours), "DuckDB": partial(anew, path, theirs)}, rounds))

    setup = f"sys.path.insert(0, {str(scratch)!r}); import ledgerscan, pyarrow"
    for title, columns in [("rows()", None), ("rows() of three columns", FEW_COLUMNS)]:
        job = f"ledgerscan.rows(columns={columns}, keyless=True, threads={THREADS})"
        print_table(interleave({
            title: partial(in_python, setup, job, f"assert result.num_rows == {rows}"),
            "DuckDB": partial(in_duckdb, f"select {', '.join(columns or '*')} from {source}", ".to_arrow_table()"),
            "batches()": partial(in_python, setup, f"sum(map(len, {job.replace('.rows', '.batches')}))", f"assert result == {rows}"),
        }, rounds))


def time_commands(ledgerscan: str, key: Path, rounds: int) -> None:
    threads = f"--threads {THREADS}"
    commands = {job: f"{ledgerscan} {job} --keyless {threads}" for job in COMMANDS}
    commands["report from a pipe"] = f"cat {LEDGER} | {commands['report --json']} --ledger -"
    commands["report with its key"] = f"{ledgerscan} report --json --key-file {shlex.quote(str(key))} {threads}"
    # The sample has a few violations.
    jobs = {name: partial(in_shell, command, 3 if name == "audit" else 0) for name, command in commands.items()}
    print_table(interleave(jobs, rounds))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--shape", choices=["large-team", "distinct-argv", "distinct-last-word", "years"])
    options = parser.parse_args()
    require_duckdb()
    binary = build() / "ledgerscan"
    sample = sample_project(binary, SCRATCH / f"sample-{options.rows}", options.rows)
    os.chdir(reshape(sample, SCRATCH / f"{options.shape}-{options.rows}", SHAPES[options.shape]) if options.shape else sample)
    with tempfile.TemporaryDirectory(dir=SCRATCH) as name:
        # This is how `pip install --target` lays the package out.
        shutil.copytree(ROOT / "python/ledgerscan", Path(name, "ledgerscan"))
        Path(name, "bin").mkdir()
        Path(name, "bin/ledgerscan").symlink_to(binary)
        time_exports(shlex.quote(str(binary)), Path(name), options.rows, options.rounds)
    time_commands(shlex.quote(str(binary)), sample / "sample.key", options.rounds)


if __name__ == "__main__":
    main()

#!/usr/bin/env python3
"""Time ledgerscan beside DuckDB on one ledger, and check that their answers agree.

DuckDB is installed into a virtual environment under target/ if Python does not have it.
"""

import argparse
import importlib
import importlib.util
import json
import os
import subprocess
import sys
import tempfile
import time
import venv
from collections.abc import Callable
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from harness import LEDGER, SCRATCH, TARGET, Sample, build, interleave, run, sample_project
from reshape import SHAPES, reshape

THREADS = 2

# A table first, because a window over the file itself would hash on one thread.
LINKS = """
    create temp table link as
    select sha256(line) as own, split_part(substr(line, strpos(line, '"prev":'), 80), '"', 4) as prev
    from read_csv($path, columns = {line: 'text'}, delim = '\x02', quote = '', escape = '', auto_detect = false)
"""
BROKEN_LINKS = """
    select line from (select rowid + 1 as line, prev, coalesce(lag(own) over (), '') as expected from link)
    where prev <> expected order by line
"""
REPEATED_COMMANDS = """
    select agent, argv[1:3], count(*), coalesce(sum(duration_ms), 0), floor(median(duration_ms))::bigint,
           count(*) filter (action = 'run-request-timeout' or exit <> 0 or survivors_killed or undeclared_writes <> [])
    from read_ndjson($path, columns = {action: 'text', agent: 'text', argv: 'text[]', duration_ms: 'bigint',
                                       exit: 'bigint', survivors_killed: 'boolean', undeclared_writes: 'text[]'})
    where action in ('run-request', 'run-request-timeout') and argv is not null
    group by all having count(*) >= 2
"""
EXPORTED_TOTALS = """
    select agent, count(*), coalesce(sum(duration_ms), 0), count(*) filter (failed)
    from read_csv($path) where failed is not null group by agent
"""


class Group(NamedTuple):
    agent: str
    prefix: list[str]
    runs: int
    total_ms: int
    median_ms: int | None
    failed: int


def require_duckdb() -> None:
    if importlib.util.find_spec("duckdb") and importlib.util.find_spec("pyarrow"):
        return
    home = TARGET / "duckdb-venv"
    if Path(sys.prefix).resolve() == home:
        sys.exit(f"DuckDB or pyarrow is missing from {home}; delete that folder and run again")
    if not home.exists():
        venv.create(home, with_pip=True)
    subprocess.run([home / "bin/pip", "install", "--quiet", "duckdb", "pyarrow"], check=True)
    os.execv(home / "bin/python", [str(home / "bin/python"), *sys.argv])


def query(statements: list[str], path: Path) -> list[tuple[Any, ...]]:
    """Run them all in a fresh database, and give the rows of the last."""
    with importlib.import_module("duckdb").connect(config={"threads": THREADS}) as database:
        database.execute("set enable_progress_bar = false")
        for sql in statements:
            rows = database.execute(sql, {"path": str(path)} if "$path" in sql else {}).fetchall()
        return list(rows)


def require_equal(what: str, ours: object, theirs: object) -> None:
    if ours != theirs:
        sys.exit(f"{what} differ:\n  ledgerscan {ours!s:.400}\n  DuckDB     {theirs!s:.400}")


def check_broken_links(binary: Path, ledger: Path) -> None:
    """Both must find the same lines in a copy from which some were dropped."""
    with ledger.open("rb") as lines, tempfile.NamedTemporaryFile() as copy:
        copy.writelines(line for number, line in enumerate(islice(lines, 50_000)) if number % 997 != 5)
        copy.flush()
        printed = subprocess.run([binary, "verify", "--json", "--keyless", "--ledger", copy.name], stdout=subprocess.PIPE)
        ours = [(finding["line"],) for finding in json.loads(printed.stdout)["findings"]]
        require_equal("broken links", ours or "none", query([LINKS, BROKEN_LINKS], Path(copy.name)))


def check_answers(binary: Path, project: Path) -> None:
    printed = subprocess.run([binary, "report", "--json", "--project", project], stdout=subprocess.PIPE, check=True)
    report = json.loads(printed.stdout)
    groups = [Group(name, command["prefix"], command["count"], command["total_ms"], command["median_ms"], command["failed"])
              for name, agent in report["agents"].items() for command in agent["commands"]]
    check_broken_links(binary, project / LEDGER)
    require_equal("repeated commands", sorted(groups), sorted(map(Group._make, query([REPEATED_COMMANDS], project / LEDGER))))

    totals = [(name, agent["runs"]["count"], agent["runs"]["total_ms"], agent["runs"]["failed"])
              for name, agent in report["agents"].items() if agent["runs"]["count"]]
    with tempfile.TemporaryDirectory() as scratch:
        exported = Path(scratch, "rows.csv")
        run([binary, "export", "--project", project, "--output", exported])
        require_equal("the export's totals", sorted(totals), sorted(query([EXPORTED_TOTALS], exported)))
    print(f"The answers agree: {report['rows']} rows, {len(groups)} repeated commands, broken links, and the CSV export's totals.")


def timed_queries(queries: list[str], ledger: Path) -> Sample:
    """Python's start is left out, in DuckDB's favour."""
    started = time.perf_counter()
    query(queries, ledger)
    return Sample(time.perf_counter() - started, peak_mib=0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--rounds", type=int, default=7, help="0 only checks the answers")
    parser.add_argument("--shape", choices=[name for name, shape in SHAPES.items() if shape.exit_code == 0])
    parser.add_argument("--project", type=Path, help="use this project's ledger instead of a synthetic one")
    parser.add_argument("--binary", type=Path, help="use this ledgerscan instead of building one")
    options = parser.parse_args()
    require_duckdb()
    binary = options.binary.resolve() if options.binary else build() / "ledgerscan"
    project = options.project or sample_project(binary, SCRATCH / f"sample-{options.rows}", options.rows)
    if options.shape:
        project = reshape(project, SCRATCH / f"{options.shape}-{options.rows}", SHAPES[options.shape])
    check_answers(binary, project)
    if options.rounds == 0:
        return

    contestants: dict[str, Callable[[], Sample]] = {
        "ledgerscan report": partial(run, [binary, "report", "--json", "--threads", str(THREADS), "--project", project]),
        "DuckDB, chain and figures": partial(timed_queries, [LINKS, BROKEN_LINKS, REPEATED_COMMANDS], project / LEDGER),
        "DuckDB, figures only": partial(timed_queries, [REPEATED_COMMANDS], project / LEDGER),
    }
    for name, timing in interleave(contestants, options.rounds).items():
        print(f"{name:28}{timing.seconds:7.2f} s{timing.ratio:7.1f} times")


if __name__ == "__main__":
    main()

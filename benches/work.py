#!/usr/bin/env python3
"""Time `tasks`, `stats` and `review` beside `report`, and `stats` beside DuckDB, with which it must agree."""

import argparse
import hashlib
import importlib
import json
import shutil
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

from against_duckdb import THREADS, require_duckdb

from harness import HEAD, LEDGER, SCRATCH, Sample, build, interleave, print_table, run, sample_project

FILES, COMMITS = 1000, 200
# DuckDB checks no chain here.
BY_WEEK_AND_AGENT = """
    select strftime(time::timestamp, '%G-W%V'), agent, count(*), sum(duration_ms)::bigint, floor(median(duration_ms))::bigint,
           count(*) filter (action = 'run-request-timeout' or exit <> 0 or survivors_killed or undeclared_writes <> [])
    from read_ndjson($path, columns = {action: 'text', agent: 'text', time: 'text', duration_ms: 'bigint',
                                       exit: 'bigint', survivors_killed: 'boolean', undeclared_writes: 'text[]'})
    where action in ('run-request', 'run-request-timeout') group by all
"""


def with_branch(sample: Path, rows: int) -> Path:
    """A copy of the sample with a branch, whose writes are spread evenly over the whole ledger. It is not signed."""
    project = SCRATCH / f"branch-{rows}"
    if (project / HEAD).exists():
        return project
    shutil.rmtree(project, ignore_errors=True)
    (project / LEDGER).parent.mkdir(parents=True)
    stream, last, count = "commit refs/heads/main\ncommitter bench <> 0 +0000\ndata 0\n", "", 0
    with (sample / LEDGER).open() as lines, (project / LEDGER).open("w") as ledger:
        for count, line in enumerate(lines, 1):
            row, (number, rest) = json.loads(line), divmod(count - 1, rows // FILES)
            if rest == 0 and number < FILES:
                path, text = f"lib/module_{number}.py", f"VALUE = {number}\n" * 300
                row = {"action": "apply-proposal", "agent": "prover", "base": "absent", "mac": row["mac"], "path": path,
                       "new": hashlib.sha256(text.encode()).hexdigest(), "rationale": "add a module", "time": row["time"]}
                if number % (FILES // COMMITS) == 0:
                    stream += "commit refs/heads/work\ncommitter bench <> 0 +0000\ndata 0\n" + "from refs/heads/main\n" * (number == 0)
                stream += f"M 100644 inline {path}\ndata {len(text)}\n{text}\n"
            spelled = json.dumps({**row, "prev": last}, sort_keys=True)
            last = hashlib.sha256(spelled.encode()).hexdigest()
            ledger.write(spelled + "\n")
    subprocess.run(["git", "-C", project, "init", "--quiet", "--initial-branch", "work"], check=True)
    subprocess.run(["git", "-C", project, "fast-import", "--quiet"], input=stream.encode(), check=True)
    (project / HEAD).write_text(json.dumps({"count": count, "last": last, "mac": "0" * 64}))
    return project


def ask_duckdb(project: Path) -> list[tuple[object, ...]]:
    with importlib.import_module("duckdb").connect(config={"threads": THREADS}) as connection:
        return sorted(connection.execute(BY_WEEK_AND_AGENT, {"path": str(project / LEDGER)}).fetchall())


def time_duckdb(project: Path) -> Sample:
    started = time.perf_counter()
    ask_duckdb(project)
    return Sample(time.perf_counter() - started, float("nan"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--rounds", type=int, default=7)
    options = parser.parse_args()
    require_duckdb()
    binary = build() / "ledgerscan"
    project = with_branch(sample_project(binary, SCRATCH / f"sample-{options.rows}", options.rows), options.rows)
    jobs = ["report", "tasks", "tasks --json", "stats --by week,agent", "review main", "review main --json"]
    commands = {job: [str(binary), *job.split(), "--keyless", "--threads", str(THREADS), "--project", str(project)] for job in jobs}
    # A child's peak memory counts that of this process, so DuckDB comes last.
    print_table(interleave({job: partial(run, command) for job, command in commands.items()}, options.rounds))

    stats = commands["stats --by week,agent"]
    groups = json.loads(subprocess.run([*stats, "--json"], check=True, capture_output=True).stdout)["groups"]
    keys = ["week", "agent", "count", "total_ms", "median_ms", "failed"]
    if sorted(tuple(group[key] for key in keys) for group in groups) != ask_duckdb(project):
        sys.exit("stats and DuckDB disagree")
    timings = interleave({"stats": partial(run, stats), "DuckDB": partial(time_duckdb, project)}, options.rounds)
    print(f"DuckDB takes {timings['DuckDB'].seconds:.2f} s, which is {timings['DuckDB'].ratio:.1f} times as long as stats.")


if __name__ == "__main__":
    main()

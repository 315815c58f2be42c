#!/usr/bin/env python3
"""Time what large, growing and many ledgers need: saved state, `fleet` and `watch`."""

import argparse
import fcntl
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from functools import partial
from itertools import islice
from pathlib import Path

from harness import HEAD, LEDGER, SCRATCH, Command, Sample, build, interleave, print_table, run, sample_fleet, sample_project, withheld_rows

NEW_ROWS = 1000


def time_one_ledger(binary: Path, project: Path, scratch: Path, rounds: int) -> None:
    def job(*arguments: str | Path) -> Command:
        return [binary, *arguments, "--project", project, "--threads", "2"]

    older, state = scratch / "older", scratch / "state"
    with withheld_rows(project / LEDGER, NEW_ROWS):
        subprocess.run(job("report", "--state", older), stdout=subprocess.DEVNULL)

    def resume() -> Sample:
        shutil.copy(older, state)
        return run(job("report", "--json", "--state", state))

    print_table(interleave({
        "report": partial(run, job("report", "--json")),
        f"resumed, {NEW_ROWS} new rows": resume,
    }, rounds))


def time_fleet(binary: Path, million: Path, rounds: int) -> None:
    fleet = sample_fleet(binary, 1000)
    print_table(interleave({
        "one ledger, a million rows": partial(run, [binary, "report", "--json", "--threads", "2", "--project", million]),
        "1,000 projects of 1,000": partial(run, [binary, "fleet", fleet, "--json", "--threads", "2"]),
    }, rounds))


def append(project: Path, lines: list[bytes], count: int, next_line: bytes) -> None:
    """As the runner does: under its lock, and with a new head."""
    with (project / LEDGER).open("ab") as ledger:
        fcntl.flock(ledger, fcntl.LOCK_EX)
        ledger.writelines(lines)
        ledger.flush()
        (project / "head").write_text(json.dumps({"count": count, "last": json.loads(next_line)["prev"], "mac": ""}))
        (project / "head").rename(project / HEAD)


def cpu_seconds_and_mib(process: int) -> tuple[float, float]:
    fields = Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK"), int(fields[21]) * os.sysconf("SC_PAGE_SIZE") / 2**20


def time_watch(binary: Path, source: Path, project: Path) -> None:
    (project / LEDGER).parent.mkdir(parents=True)
    with tempfile.NamedTemporaryFile("r") as alerts, open(alerts.name, "w") as out, (source / LEDGER).open("rb") as lines:
        watch = subprocess.Popen([binary, "watch", "--json", "--max-repeats", "50", "--project", project], stdout=out)
        count, batch, sizes = 0, list(islice(lines, NEW_ROWS)), []
        while following := list(islice(lines, NEW_ROWS)):
            count += len(batch)
            append(project, batch, count, following[0])
            batch = following
            time.sleep(0.005)
            if count % 200_000 == 100_000:
                sizes.append(f"{cpu_seconds_and_mib(watch.pid)[1]:.0f}")
        time.sleep(1)
        busy = cpu_seconds_and_mib(watch.pid)[0]
        time.sleep(10)
        idle = (cpu_seconds_and_mib(watch.pid)[0] - busy) / 10
        false_alarms = sum(json.loads(line)["alert"] in ("finding", "rewritten") for line in alerts)

        started = time.perf_counter()
        append(project, [b"torn\n"], count + 1, batch[0])
        while "finding" not in alerts.read() and time.perf_counter() < started + 10:
            time.sleep(0.005)
        delay = time.perf_counter() - started
        watch.terminate()
    print(f"watch: {', '.join(sizes)} MiB over {count:,} rows, {false_alarms} false alarms, "
          f"{idle:.1%} of a core when idle, an alert after {delay:.2f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000, help="`fleet` and `watch` are timed only at a million")
    parser.add_argument("--rounds", type=int, default=7)
    options = parser.parse_args()
    binary = build() / "ledgerscan"
    project = sample_project(binary, SCRATCH / f"sample-{options.rows}", options.rows)
    with tempfile.TemporaryDirectory() as scratch:
        time_one_ledger(binary, project, Path(scratch), options.rounds)
        if options.rows == 1_000_000:
            time_fleet(binary, project, options.rounds)
            if sys.platform == "linux":
                time_watch(binary, project, Path(scratch, "watched"))


if __name__ == "__main__":
    main()

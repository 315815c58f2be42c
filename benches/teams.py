#!/usr/bin/env python3
"""Time `status` of many teams and of one large team, also with like violations, that team's page, and an idle `watch --all`."""

import argparse
import hashlib
import hmac
import json
import shutil
import subprocess
import tempfile
import time
from datetime import datetime, timezone
from functools import partial
from pathlib import Path

from harness import HEAD, LEDGER, SCRATCH, Sample, build, interleave, print_table, run, sample_project

SOUND_TEAMS = ["shop", "research/notes", "research/proofs"]
NEEDS_ATTENTION = 3
IDLE_SECONDS = 20


def make_teams(binary: Path, folder: Path, count: int, rows: int) -> list[Path]:
    """Synthetic teams whose rows end now, each with its own seed, and their configuration."""
    teams: list[Path] = []
    while len(teams) < count:
        fleet = folder / f"fleet-{len(teams)}"
        run([binary, "sample", fleet, "--fleet", "--rows", str(rows), "--seed", str(2 * len(teams))])
        teams += [fleet / name for name in SOUND_TEAMS]
    del teams[count:]
    tables = [f'[teams.t{number}]\npath = "{team}"\nkeys = ["{team}/sample.key"]\n' for number, team in enumerate(teams)]
    defaults = '[defaults]\nsilent = "3d"\nbudgets = { max_p95_ms = "15m" }\n'
    (folder / "config.toml").write_text("\n".join(['store = "store"\n', defaults, *tables]))
    return teams


def signed(body: dict[str, object], key: bytes) -> str:
    mac = hmac.new(key, json.dumps(body, sort_keys=True).encode(), hashlib.sha256).hexdigest()
    return json.dumps({**body, "mac": mac}, sort_keys=True)


def append_run(team: Path, undeclared_writes: list[str]) -> None:
    key, head = (team / "sample.key").read_bytes(), json.loads((team / HEAD).read_text())
    row = signed({"action": "run-request", "agent": "doc-writer", "argv": ["make", "docs"], "duration_ms": 9000, "exit": 0,
                  "prev": head["last"], "time": datetime.now(timezone.utc).isoformat(timespec="seconds"),
                  "undeclared_writes": undeclared_writes}, key)
    with (team / LEDGER).open("a") as ledger:
        ledger.write(row + "\n")
    (team / HEAD).write_text(signed({"count": head["count"] + 1, "last": hashlib.sha256(row.encode()).hexdigest()}, key))


def time_status(binary: Path, folder: Path, teams: list[Path], rows: int, rounds: int) -> None:
    status = partial(run, [binary, "status", "--config", folder / "config.toml", "--threads", "2"], NEEDS_ATTENTION)

    def first() -> Sample:
        shutil.rmtree(folder / "store", ignore_errors=True)
        (folder / "config.toml.used").unlink(missing_ok=True)
        return status()

    def again() -> Sample:
        status()
        for team in 3 * teams:
            append_run(team, [])
        return status()

    one = sample_project(binary, SCRATCH / f"sample-{len(teams) * rows}", len(teams) * rows)
    changes = partial(run, [binary, "changes", "--project", one, "--key-file", one / "sample.key", "--threads", "2"])
    print_table(interleave({"changes of one ledger": changes, "status, first": first, "status, 3 new rows each": again}, rounds))


def time_one_team(binary: Path, folder: Path, rows: int, rounds: int) -> None:
    team = shutil.copytree(sample_project(binary, SCRATCH / f"sample-{rows}", rows), folder / "large")
    config = folder / "large.toml"
    config.write_text(f'store = "large-store"\n[teams.t]\npath = "{team}"\nkeys = ["{team}/sample.key"]\n')

    def job(*arguments: str | Path, exit_code: int = 0) -> Sample:
        return run([binary, *arguments, "--threads", "2"], exit_code)

    def after_new_rows(*arguments: str | Path, exit_code: int = 0) -> Sample:
        for _ in range(3):
            append_run(team, [])
        return job(*arguments, exit_code=exit_code)

    keyless: list[str | Path] = ["report", "--json", "--no-config", "--keyless", "--project", team]
    print_table(interleave({
        "keyless report": partial(job, *keyless),
        "report --state, 3 new rows": partial(after_new_rows, *keyless, "--state", folder / "state"),
        "status --full": partial(job, "status", "--full", "--config", config, exit_code=NEEDS_ATTENTION),
        "status, 3 new rows": partial(after_new_rows, "status", "--config", config, exit_code=NEEDS_ATTENTION),
        "the team's page": partial(job, "report", "--format", "html", "--team", "t", "--config", config),
    }, rounds))


def with_like_violations(sample: Path, folder: Path, count: int) -> Path:
    """A copy of `sample` in which so many runs wrote the same undeclared file."""
    shutil.copytree(sample, folder, ignore=shutil.ignore_patterns(Path(LEDGER).name))
    key, last, rows = (sample / "sample.key").read_bytes(), "", 0
    with (sample / LEDGER).open() as lines, (folder / LEDGER).open("w") as ledger:
        for row in map(json.loads, lines):
            del row["mac"]
            if row["action"] == "run-request" and count:
                row["undeclared_writes"], count = [".coverage"], count - 1
            line = signed({**row, "prev": last}, key)
            ledger.write(line + "\n")
            last, rows = hashlib.sha256(line.encode()).hexdigest(), rows + 1
    (folder / HEAD).write_text(signed({"count": rows, "last": last}, key))
    return folder


def time_first_status(binary: Path, folder: Path, rows: int, rounds: int) -> None:
    sample = sample_project(binary, SCRATCH / f"sample-{rows}", rows)
    teams = {"first status": sample, "first status, 40% like violations": with_like_violations(sample, folder / "lax", rows * 2 // 5)}
    config, store, state_sizes = folder / "first.toml", folder / "first-store", {}

    def first(name: str) -> Sample:
        shutil.rmtree(store, ignore_errors=True)
        config.with_suffix(".toml.used").unlink(missing_ok=True)
        settings = f'keys = ["{sample}/sample.key"]\nsilent = "3d"\nbudgets = {{ max_p95_ms = "15m" }}\n'
        config.write_text(f'store = "{store}"\n[teams.t]\npath = "{teams[name]}"\n{settings}')
        measured = run([binary, "status", "--config", config, "--threads", "2"], NEEDS_ATTENTION)
        state_sizes[name] = (store / "t/state").stat().st_size
        return measured

    keyless = partial(run, [binary, "report", "--json", "--no-config", "--keyless", "--project", sample, "--threads", "2"])
    print_table(interleave({"keyless report": keyless, **{name: partial(first, name) for name in teams}}, rounds))
    print("states:", ", ".join(f"{state_sizes[name] / 1e6:.2f} MB" for name in teams))


def process_figures(pid: int) -> tuple[float, float]:
    """The seconds of CPU time and the peak MiB so far. It needs Linux."""
    threads = Path(f"/proc/{pid}/task").iterdir()
    nanoseconds = sum(int((thread / "schedstat").read_text().split()[0]) for thread in threads)
    peak = next(line for line in Path(f"/proc/{pid}/status").read_text().splitlines() if line.startswith("VmHWM"))
    return nanoseconds / 1e9, int(peak.split()[1]) / 1024


def measure_watch(binary: Path, folder: Path, teams: list[Path]) -> None:
    command: list[str | Path] = [binary, "watch", "--all", "--json", "--config", folder / "config.toml"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as watch:
        alerts = map(json.loads, watch.stdout or [])
        for _ in teams:
            next(alert for alert in alerts if alert["alert"] == "started")
        time.sleep(2)
        before, _ = process_figures(watch.pid)
        time.sleep(IDLE_SECONDS)
        after, peak_mib = process_figures(watch.pid)

        delays = []
        for team in teams[::10]:
            appended = time.perf_counter()
            append_run(team, ["probe"])
            next(alert for alert in alerts if alert.get("undeclared_writes") == ["probe"])
            delays.append(time.perf_counter() - appended)
        watch.terminate()
    print(f"watch --all: idle {(after - before) / IDLE_SECONDS:.2%} of a core, peak {peak_mib:.0f} MiB, slowest alert {max(delays):.2f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--teams", type=int, default=100)
    parser.add_argument("--rows", type=int, default=10_000)
    parser.add_argument("--rounds", type=int, default=7)
    options = parser.parse_args()
    binary = build() / "ledgerscan"
    SCRATCH.mkdir(parents=True, exist_ok=True)
    # The rows must end today, so they are not kept.
    with tempfile.TemporaryDirectory(dir=SCRATCH) as scratch:
        teams = make_teams(binary, Path(scratch), options.teams, options.rows)
        time_status(binary, Path(scratch), teams, options.rows, options.rounds)
        time_one_team(binary, Path(scratch), options.teams * options.rows, options.rounds)
        time_first_status(binary, Path(scratch), options.teams * options.rows, options.rounds)
        measure_watch(binary, Path(scratch), teams)


if __name__ == "__main__":
    main()

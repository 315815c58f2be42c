#!/usr/bin/env python3
"""Count instructions with valgrind, and fail if a stage takes over 5% more than the committed baseline.

The counts are of one thread and the AVX2 back end, which valgrind can run. With another compiler
than the baseline's, the commit that last renewed the baseline is built and counted instead.
"""

import argparse
import json
import os
import platform
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from against_revision import checkout
from harness import LEDGER, ROOT, TARGET, Command, build, sample_project, withheld_rows
from reshape import SHAPES, reshape

BASELINE = ROOT / "benches/instructions.json"
ROWS = 40_000
# The caches start after about 8,000 rows, and a large team takes a while longer to learn.
LARGE_TEAM_ROWS = 100_000
# This many stay within the warm-up, as most ledgers of a fleet do.
SMALL_ROWS = 5_000
TOLERANCE = 0.05


def compiler() -> str:
    return subprocess.run(["rustc", "--version"], capture_output=True, text=True, check=True).stdout.strip()


def count_by_function(command: Command) -> Counter[str]:
    with tempfile.NamedTemporaryFile("r") as profile:
        valgrind = ["valgrind", "--tool=cachegrind", "--cache-sim=no", f"--cachegrind-out-file={profile.name}"]
        done = subprocess.run([*valgrind, *command], env={**os.environ, "LEDGERSCAN_BACKEND": "avx2"},
                              stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
        # A line `fn=NAME` is followed by that function's lines, each a line number and a count.
        counts: Counter[str] = Counter()
        function = ""
        for line in profile:
            if line.startswith("fn="):
                function = line.removeprefix("fn=").strip()
            elif line[0].isdigit():
                counts[function] += int(line.split()[1])
    if done.returncode or not counts:
        sys.exit(f"valgrind failed on {command}:\n{done.stderr}")
    return counts


def count(command: Command) -> int:
    return count_by_function(command).total()


def hashing_and_rest(command: Command) -> tuple[int, int]:
    counts = count_by_function(command)
    hashing = sum(instructions for function, instructions in counts.items() if "sha256" in function)
    if hashing == 0:
        sys.exit("No function has sha256 in its name, so hashing was not counted. Was the binary stripped?")
    return hashing, counts.total() - hashing


def on_one_thread(project: Path) -> Command:
    return ["--project", project, "--threads", "1", "--json"]


def count_stages(source: Path, target: Path) -> dict[str, int]:
    binary = build(source=source, target=target) / "ledgerscan"
    with tempfile.TemporaryDirectory() as scratch:
        project = sample_project(binary, Path(scratch, "plain"), ROWS)
        small = sample_project(binary, Path(scratch, "small"), SMALL_ROWS)
        long = sample_project(binary, Path(scratch, "long"), LARGE_TEAM_ROWS)
        large_team = reshape(long, Path(scratch, "large-team"), SHAPES["large-team"])
        one_thread = on_one_thread(project)
        state = project / "state"
        with withheld_rows(project / LEDGER, 1000):
            subprocess.run([binary, "report", "--state", state, *one_thread], stdout=subprocess.DEVNULL)

        # A keyless `verify` only hashes and scans, so the names of its functions tell the two apart.
        hashing, scanning = hashing_and_rest([binary, "verify", "--keyless", *one_thread])
        return {
            "resumed-report": count([binary, "report", "--state", state, *one_thread]),
            "log": count([binary, "log", "--failed", *one_thread]),
            "export": count([binary, "export", "--project", project, "--threads", "1"]),
            "changes": count([binary, "changes", *one_thread]),
            "hashing": hashing,
            "scanning": scanning,
            "report": count([binary, "report", *one_thread]),
            "keyed-verify": count([binary, "verify", "--key-file", project / "sample.key", *one_thread]),
            # Hashing is most of a run, and would hide a rise in the rest.
            "large-team-rows": hashing_and_rest([binary, "report", *on_one_thread(large_team)])[1],
            "small-ledger-rows": hashing_and_rest([binary, "report", *on_one_thread(small)])[1],
        }


def baseline_counts() -> dict[str, int]:
    baseline = json.loads(BASELINE.read_text())
    if baseline["compiler"] == compiler():
        return dict(baseline["instructions"])
    last_change = ["git", "log", "-1", "--format=%H", "--", str(BASELINE)]
    commit = subprocess.run(last_change, cwd=ROOT, capture_output=True, text=True, check=True).stdout.strip()
    print(f"The baseline is from {baseline['compiler']}, so commit {commit:.12} is counted with {compiler()}.")
    with checkout(commit) as source:
        return count_stages(source, TARGET / "revision")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--renew", action="store_true", help="write the counts as the new baseline")
    renew = parser.parse_args().renew
    if platform.machine() != "x86_64":
        build()
        print("Skipped: the baseline counts x86-64 instructions.")
        return 0
    counts = count_stages(ROOT, TARGET)
    if renew:
        BASELINE.write_text(json.dumps({"compiler": compiler(), "instructions": counts}, indent=2) + "\n")
    changes = {stage: counts[stage] / before - 1 for stage, before in baseline_counts().items()}
    for stage, change in changes.items():
        print(f"{stage:18}{counts[stage]:>14,}{change:+9.2%}{'  OVER THE LIMIT' * (change > TOLERANCE)}")
    if max(changes.values()) > TOLERANCE:
        print("If the rise is meant, run `benches/instructions.py --renew` and say why in the commit.")
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())

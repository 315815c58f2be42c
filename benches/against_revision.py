#!/usr/bin/env python3
"""Time the working tree beside a git revision, and exit 1 if it is significantly slower.

The two take turns in slices of a run. Significant means: the median ratio of the rounds is above 1.03,
and so many rounds are slower that a fair coin would do that less than once in a hundred tries.
"""

import argparse
import math
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from harness import ROOT, SCRATCH, TARGET, Command, build, sample_fleet, sample_project
from reshape import SHAPES, reshape
from turns import ratios_in_turns

TOLERATED_RATIO = 1.03
SIGNIFICANCE = 0.01


@dataclass(frozen=True)
class Job:
    arguments: Command
    exit_code: int = 0


@contextmanager
def checkout(revision: str) -> Iterator[Path]:
    archive = subprocess.run(["git", "archive", revision], cwd=ROOT, stdout=subprocess.PIPE)
    if archive.returncode:
        sys.exit(2)
    with tempfile.TemporaryDirectory() as folder:
        # Fresh times, so that cargo does not take another revision's build for this one's.
        subprocess.run(["tar", "-x", "-m", "-C", folder], input=archive.stdout, check=True)
        yield Path(folder)


def chance_of_so_many_slower(ratios: list[float]) -> float:
    """A one-sided sign test, which no outlier can sway."""
    rounds, slower = len(ratios), sum(ratio > 1 for ratio in ratios)
    return sum(math.comb(rounds, count) for count in range(slower, rounds + 1)) / (1 << rounds)


def jobs(binary: Path, rows: int, shapes: list[str]) -> dict[str, Job]:
    plain = sample_project(binary, SCRATCH / f"sample-{rows}", rows)
    found = {
        "report": Job(["report", "--project", plain]),
        "report by shape": Job(["report", "--group-by", "shape", "--project", plain]),
        "keyed verify": Job(["verify", "--key-file", plain / "sample.key", "--project", plain]),
        "fleet": Job(["fleet", sample_fleet(binary, max(1, rows // 1000))]),
    }
    for name in shapes:
        project = reshape(plain, SCRATCH / f"{name}-{rows}", SHAPES[name])
        found[name] = Job(["report", "--project", project], SHAPES[name].exit_code)
    return found


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("revision")
    parser.add_argument("--rows", type=int, default=500_000)
    parser.add_argument("--rounds", type=int, default=21)
    parser.add_argument("--shapes", nargs="*", choices=SHAPES, default=["large-team"], help="further ledgers to time")
    options = parser.parse_args()
    if 0.5**options.rounds >= SIGNIFICANCE:
        parser.error("fewer than 7 rounds can never show a significant slowdown")
    with checkout(options.revision) as source:
        theirs = build(source=source, target=TARGET / "revision") / "ledgerscan"
    ours = build() / "ledgerscan"

    failed = False
    for name, job in jobs(ours, options.rows, options.shapes).items():
        arguments = [*job.arguments, "--json"]
        ratios = ratios_in_turns([theirs, *arguments], [ours, *arguments], options.rounds, job.exit_code)
        ratio, chance = statistics.median(ratios), chance_of_so_many_slower(ratios)
        is_slower = ratio > TOLERATED_RATIO and chance < SIGNIFICANCE
        print(f"{name:18}{ratio:6.3f} times {options.revision}  (p = {chance:.4f}){'  SLOWER' * is_slower}", flush=True)
        failed |= is_slower
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())

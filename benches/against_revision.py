#!/usr/bin/env python3
"""Time the working tree beside a git revision, and exit 1 if it is significantly slower.

Significant means: the median ratio of the interleaved rounds is above 1.05, and so many rounds are
slower that a fair coin would do that less than once in a hundred tries.
"""

import argparse
import math
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from harness import ROOT, SCRATCH, TARGET, Command, build, interleave, run, sample_project

TOLERATED_RATIO = 1.05
SIGNIFICANCE = 0.01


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


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("revision")
    parser.add_argument("--rows", type=int, default=500_000)
    parser.add_argument("--rounds", type=int, default=41)
    options = parser.parse_args()
    if 0.5**options.rounds >= SIGNIFICANCE:
        parser.error("fewer than 7 rounds can never show a significant slowdown")
    with checkout(options.revision) as source:
        theirs = build(source=source, target=TARGET / "revision") / "ledgerscan"
    ours = build() / "ledgerscan"
    project = sample_project(ours, SCRATCH / f"sample-{options.rows}", options.rows)
    jobs: dict[str, Command] = {
        "report": ["report"],
        "report by shape": ["report", "--group-by", "shape"],
        "keyed verify": ["verify", "--key-file", project / "sample.key"],
    }

    failed = False
    for name, job in jobs.items():
        contestants = {str(binary): partial(run, [binary, *job, "--json", "--project", project]) for binary in (theirs, ours)}
        timing = interleave(contestants, options.rounds)[str(ours)]
        chance = chance_of_so_many_slower(timing.ratios)
        is_slower = timing.ratio > TOLERATED_RATIO and chance < SIGNIFICANCE
        print(f"{name:18}{timing.ratio:6.3f} times {options.revision}  (p = {chance:.4f}){'  SLOWER' * is_slower}")
        failed |= is_slower
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())

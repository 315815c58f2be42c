#!/usr/bin/env python3
"""Time `changes` beside `report`, on the ledgers that give it the most to keep or to test."""

import argparse
import random
from datetime import datetime, timezone
from functools import partial

from harness import SCRATCH, build, interleave, print_table, run, sample_project
from reshape import SHAPES, Row, Shape, reshape

START = datetime(2026, 10, 1, tzinfo=timezone.utc)


def distinct_last_word(row: Row, rng: random.Random) -> None:
    """No two runs share an `argv`, but they stay in their groups."""
    if "argv" in row:
        row["argv"] += ["--", "--job", f"{rng.getrandbits(48):x}"]


def rare_commands(row: Row, rng: random.Random) -> None:
    """Each of several hundred commands runs about once a day."""
    if "argv" in row:
        row["argv"] = ["make", f"target-{rng.randrange(50)}"]


def years(row: Row, rng: random.Random) -> None:
    """Time runs fifteen times as fast, so that ten million rows span twelve years."""
    row["time"] = (START + 15 * (datetime.fromisoformat(row["time"]) - START)).isoformat()


AWKWARD = {
    "distinct-argv": SHAPES["distinct-argv"],
    "distinct-last-word": Shape(distinct_last_word),
    "rare-commands": Shape(rare_commands),
    "years": Shape(years),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--shapes", nargs="*", choices=AWKWARD, default=AWKWARD)
    options = parser.parse_args()
    binary = build() / "ledgerscan"
    plain = sample_project(binary, SCRATCH / f"sample-{options.rows}", options.rows)
    for name in ["sample", *options.shapes]:
        project = plain if name == "sample" else reshape(plain, SCRATCH / f"{name}-{options.rows}", AWKWARD[name])
        print(f"\n{name}")
        jobs = {job: partial(run, [binary, job, "--json", "--threads", "2", "--project", project]) for job in ("report", "changes")}
        print_table(interleave(jobs, options.rounds))


if __name__ == "__main__":
    main()

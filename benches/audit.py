#!/usr/bin/env python3
"""Time `audit`, `files`, `need advise` and `log --grep` beside `report`."""

import argparse
import json
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

from changes import AWKWARD
from harness import SCRATCH, Sample, build, interleave, print_table, run, sample_project
from reshape import reshape

ENTRIES = 12
VIOLATIONS = 3


def entry_for(program: str, pattern: str) -> dict[str, object]:
    return {"prefix": [program], "args": [pattern], "variadic": True}


def padded_brief(project: Path) -> str:
    """The project's brief with a dozen entries an agent. Most that are added come first, and admit nothing."""
    brief = json.loads((project / "brief.json").read_text())
    for policy in brief["agent_policies"].values():
        programs = sorted({entry["prefix"][0] for entry in policy["commands"]})
        admitting = policy["commands"] + [entry_for(program, r"[\w./-]+") for program in programs]
        idle = [entry_for(programs[0], rf"task-{number}-\w+") for number in range(ENTRIES - len(admitting))]
        policy["commands"] = idle + admitting
    return json.dumps(brief)


def contestants(binary: Path, project: Path, brief: Path) -> dict[str, Callable[[], Sample]]:
    def job(*arguments: str | Path, exit_code: int = 0) -> Callable[[], Sample]:
        return partial(run, [binary, *arguments, "--json", "--threads", "2", "--project", project], exit_code)

    return {
        "report": job("report"),
        "audit": job("audit", "--brief", brief, exit_code=VIOLATIONS),
        "files": job("files"),
        "need advise": job("need", "advise"),
        "log --grep": job("log", "--grep", "abcdef"),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--shape", choices=AWKWARD, help="instead of the plain sample")
    options = parser.parse_args()
    binary = build() / "ledgerscan"
    project = sample_project(binary, SCRATCH / f"sample-{options.rows}", options.rows)
    if options.shape:
        project = reshape(project, SCRATCH / f"{options.shape}-{options.rows}", AWKWARD[options.shape])
    with tempfile.TemporaryDirectory() as scratch:
        brief = Path(scratch, "brief.json")
        brief.write_text(padded_brief(project))
        print_table(interleave(contestants(binary, project, brief), options.rounds))


if __name__ == "__main__":
    main()

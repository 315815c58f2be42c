#!/usr/bin/env python3
"""Time `report` on awkward ledgers, inputs and options, beside the plain case. Needs gzip and zstd."""

import argparse
import os
import shutil
import subprocess
import sys
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

from harness import HEAD, LEDGER, SCRATCH, Command, Sample, build, interleave, print_table, run, sample_project
from reshape import SHAPES, reshape

Contestants = dict[str, Callable[[], Sample]]

BACKENDS = ("sha-ni", "avx2", "sha2", "portable")


def runnable_backends(binary: Path) -> list[str]:
    """Forcing a back end that this CPU lacks is an error."""
    def runs(name: str) -> bool:
        environment = {**os.environ, "LEDGERSCAN_BACKEND": name}
        return subprocess.run([binary, "--version"], env=environment, capture_output=True).returncode == 0

    return [name for name in BACKENDS if runs(name)]


def appended_row_by_row(source: Path, copy: Path) -> Path:
    """As the runner writes it. The system then caches the file in small pages, which are slower to map."""
    if not (copy / HEAD).exists():
        (copy / LEDGER).parent.mkdir(parents=True)
        with (source / LEDGER).open("rb") as lines, (copy / LEDGER).open("ab", buffering=0) as out:
            for line in lines:
                out.write(line)
        shutil.copy(source / HEAD, copy / HEAD)
    return copy


def from_disk(job: Callable[[], Sample], ledger: Path) -> Sample:
    """Only Linux can be told to forget a file."""
    if sys.platform == "linux":
        with ledger.open("rb") as file:
            os.fsync(file.fileno())
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
    return job()


def packed(project: Path, program: str) -> Path:
    archive = project / f"copy.{program}"
    if not archive.exists():
        unfinished = archive.with_suffix(".part")
        with unfinished.open("wb") as out:
            subprocess.run([program, "-c", project / LEDGER], stdout=out, check=True)
        unfinished.rename(archive)
    return archive


def register_of_citations(binary: Path, project: Path, rows: int) -> Path:
    """200 rows, each with a pinned citation of its own overlapping stretch of the ledger."""
    register = project / "citations.csv"
    if not register.exists():
        register.write_text("id,agent,status\n" + "".join(f"N-{number},prover,open\n" for number in range(200)))
        for number in range(200):
            words = ["lake", "env", "lean"][:1 + number % 3]
            lines = f"{1 + number * rows // 800}-{rows - number * rows // 400}"
            run([binary, "need", "cite", f"N-{number}", "--project", project, "--register", register,
                 "--lines", lines, "--", *words])
    return register


def contestants(release: Path, rows: int) -> Contestants:
    binary = release / "ledgerscan"
    plain = sample_project(binary, SCRATCH / f"sample-{rows}", rows)

    def job(*arguments: str | Path, project: Path = plain, threads: int = 2, exit_code: int = 0,
            env: Mapping[str, str] | None = None) -> Callable[[], Sample]:
        command: Command = [binary, *arguments, "--json", "--project", project, "--threads", str(threads)]
        return partial(run, command, exit_code, env)

    cold = sample_project(binary, SCRATCH / f"cold-{rows}", rows)
    shaped = {name: reshape(plain, SCRATCH / f"{name}-{rows}", shape) for name, shape in SHAPES.items()}
    return {
        "report": job("report"),
        "one thread": job("report", threads=1),
        "16 threads": job("report", threads=16),
        "written row by row": job("report", project=appended_row_by_row(plain, SCRATCH / f"appended-{rows}")),
        "cold cache": partial(from_disk, job("report", project=cold), cold / LEDGER),
        "log --failed": job("log", "--failed", "--agent", "prover"),
        "one thread, only hashing": partial(run, [release / "examples/stage", "hash", plain]),
        "keyed verify": job("verify", "--key-file", plain / "sample.key"),
        "audit of 200 citations": job("need", "audit", "--register", register_of_citations(binary, plain, rows)),
        **{f"by {how}": job("report", "--group-by", how) for how in ("allowlist", "shape")},
        **{f"{name} forced": job("report", env={"LEDGERSCAN_BACKEND": name}) for name in runnable_backends(binary)},
        "--no-mmap": job("report", "--no-mmap"),
        **{program: job("report", "--ledger", packed(plain, program)) for program in ("gzip", "zstd")},
        **{f"{program} -t alone": partial(run, [program, "-tq", packed(plain, program)]) for program in ("gzip", "zstd")},
        **{name: job("report", project=shaped[name], exit_code=shape.exit_code) for name, shape in SHAPES.items()},
        **{f"distinct-argv by {how}": job("report", "--group-by", how, project=shaped["distinct-argv"])
           for how in ("allowlist", "shape")},
        "100 rows": job("report", project=sample_project(binary, SCRATCH / "sample-100", 100)),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--rounds", type=int, default=7)
    options = parser.parse_args()
    # Built together with the example, the command would get its features and not be the one that we ship.
    build("--example", "stage")
    release = build()
    print_table(interleave(contestants(release, options.rows), options.rounds))
    print("\nWork that is not shared among threads, and the speed-up that it allows on 16 cores at most:", flush=True)
    subprocess.run([release / "examples/stage", "serial", SCRATCH / f"sample-{options.rows}"], check=True)


if __name__ == "__main__":
    main()

#!/usr/bin/env python3
"""Time seals and proofs beside `verify`, and reports of an archived history beside a plain ledger's."""

import argparse
import shutil
import subprocess
import tempfile
from base64 import b64decode
from functools import partial
from pathlib import Path

from harness import LEDGER, SCRATCH, Command, Sample, build, interleave, print_table, run, sample_project, withheld_rows

NEW_ROWS = 1000
SEGMENTS = 300


def time_proofs(binary: Path, project: Path, folder: Path, rows: int, rounds: int) -> None:
    key, seal, proof = folder / "seal.key", folder / "seal", folder / "proof"
    run([binary, "proof", "keygen", "--name", "example.org/bench", "--output", key])
    for title, keys in [("keyless", ["--keyless"]), ("with the key", ["--key-file", str(project / "sample.key")])]:
        ledger: Command = ["--project", project, *keys]
        commands: dict[str, Command] = {
            f"verify, {title}": [binary, "verify", *ledger],
            "proof seal": [binary, "proof", "seal", *ledger, "--signing-key", key, "--output", seal],
            "proof row": [binary, "proof", "row", str(rows // 3), *ledger, "--seal", seal, "--output", proof],
        }
        run(commands["proof seal"])
        print_table(interleave({name: partial(run, command) for name, command in commands.items()}, rounds))
    row = b64decode(proof.read_text().splitlines()[1].removeprefix("extra "))
    print(f"The proof of a row of {len(row)} bytes has {proof.stat().st_size} bytes.")


def resume(command: Command, saved: Path) -> Sample:
    """Run a report from a copy of the `saved` state, so that every round finds the same rows new."""
    return run([*command, "--state", shutil.copy(saved, saved.with_suffix(".used"))])


def time_reports(binary: Path, project: Path, folder: Path, rounds: int) -> None:
    moved, archive, copy = folder / "moved", folder / "archive", folder / "copy.jsonl.zst"
    shutil.copytree(project, moved)
    archiving = run([binary, "archive", "--project", moved, "--to", archive, "--reset-grant-counts"])
    share = (archive / "000001.jsonl.zst").stat().st_size / (project / LEDGER).stat().st_size
    print(f"archive: {archiving.seconds:.1f} s, {archiving.peak_mib:.0f} MiB, and {share:.0%} of the ledger's size")

    plain: Command = [binary, "report", "--project", project]
    archived: Command = [binary, "report", "--project", moved, "--archive", archive]
    subprocess.run(["zstd", "--quiet", project / LEDGER, "-o", copy], check=True)
    of_copy: Command = [*plain, "--ledger", copy, "--head", archive / "000001.head"]
    commands = {"report": plain, "report, archived": archived, "report, zstd copy": of_copy}
    print_table(interleave({name: partial(run, command) for name, command in commands.items()}, rounds))

    # Without its last rows the ledger does not match its head, which is a finding.
    with withheld_rows(project / LEDGER, NEW_ROWS):
        run([*plain, "--state", folder / "plain.state"], exit_code=1)
    run([*archived, "--state", folder / "archived.state"])
    new = sample_project(binary, folder / "new", NEW_ROWS, seed=2)
    for file in (new / LEDGER).parent.glob("proposal-ledger.*"):
        shutil.copy(file, (moved / LEDGER).parent)
    print_table(interleave({f"{NEW_ROWS} new rows": partial(resume, plain, folder / "plain.state"),
                            "the same, archived": partial(resume, archived, folder / "archived.state")}, rounds))


def time_small_segments(binary: Path, project: Path, folder: Path, rows: int, rounds: int) -> None:
    often, archive = folder / "often", folder / "many"
    (often / LEDGER).parent.mkdir(parents=True)
    for seed in range(SEGMENTS):
        part = sample_project(binary, folder / "part", rows // SEGMENTS, seed)
        for file in (part / LEDGER).parent.glob("proposal-ledger.*"):
            shutil.copy(file, (often / LEDGER).parent)
        shutil.rmtree(part)
        run([binary, "archive", "--project", often, "--to", archive, "--reset-grant-counts"])
    projects = {"report": project, f"report, {SEGMENTS} segments": often}
    print_table(interleave({name: partial(run, [binary, "report", "--project", own]) for name, own in projects.items()}, rounds))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--rounds", type=int, default=21)
    options = parser.parse_args()
    binary = build() / "ledgerscan"
    project = sample_project(binary, SCRATCH / f"sample-{options.rows}", options.rows)
    with tempfile.TemporaryDirectory(dir=SCRATCH) as scratch:
        time_proofs(binary, project, Path(scratch), options.rows, options.rounds)
        time_reports(binary, project, Path(scratch), options.rounds)
        time_small_segments(binary, project, Path(scratch), options.rows, options.rounds)


if __name__ == "__main__":
    main()

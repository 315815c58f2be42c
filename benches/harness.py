"""What the benchmark scripts share: building, synthetic projects and interleaved timing."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
TARGET = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target")).resolve()
SCRATCH = TARGET / "bench-data"
LEDGER = ".agentteams/proposal-ledger.jsonl"
HEAD = ".agentteams/proposal-ledger.head"

# No benchmark may depend on the teams of whoever runs it.
os.environ.pop("LEDGERSCAN_CONFIG", None)
os.environ["XDG_CONFIG_HOME"] = str(SCRATCH / "no-configuration")

Command = Sequence[str | Path]


@dataclass(frozen=True)
class Sample:
    seconds: float
    peak_mib: float


@dataclass(frozen=True)
class Timing:
    """Medians over the rounds. `ratio` is to the first contestant, round by round."""

    seconds: float
    ratio: float
    ratios: list[float]
    peak_mib: float


def build(*options: str, source: Path = ROOT, target: Path = TARGET) -> Path:
    """Build in release mode, and give the folder of the results."""
    subprocess.run(["cargo", "build", "--release", "--locked", "--quiet", "--target-dir", target, *options],
                   cwd=source, check=True)
    return target / "release"


def sample_project(binary: Path, folder: Path, rows: int, seed: int = 1) -> Path:
    if not (folder / HEAD).exists():
        run([binary, "sample", folder, "--rows", str(rows), "--seed", str(seed)])
    return folder


def sample_fleet(binary: Path, projects: int) -> Path:
    """A folder of so many projects, each with 1,000 rows from a seed of its own."""
    fleet = SCRATCH / f"fleet-{projects}"
    for number in range(projects):
        if not (fleet / str(number) / HEAD).exists():
            run([binary, "sample", fleet / str(number), "--rows", "1000", "--seed", str(number)])
    return fleet


@contextmanager
def withheld_rows(ledger: Path, count: int) -> Iterator[list[bytes]]:
    """Take the last rows off a ledger, and then append them again."""
    with ledger.open("r+b") as file:
        file.seek(max(0, ledger.stat().st_size - 4096 * count))
        rows = file.readlines()[-count:]
        file.truncate(file.seek(-sum(map(len, rows)), os.SEEK_END))
        try:
            yield rows
        finally:
            file.writelines(rows)


def run(command: Command, exit_code: int = 0, env: Mapping[str, str] | None = None) -> Sample:
    started = time.perf_counter()
    child = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, env={**os.environ, **(env or {})})
    assert child.stderr is not None
    with child.stderr:
        remarks = child.stderr.read().decode(errors="replace")
    _, status, usage = os.wait4(child.pid, 0)
    seconds = time.perf_counter() - started
    child.returncode = os.waitstatus_to_exitcode(status)
    if child.returncode != exit_code:
        sys.exit(f"{remarks}exit {child.returncode} from {' '.join(map(str, command))}")
    return Sample(seconds, usage.ru_maxrss / (1 << 20 if sys.platform == "darwin" else 1 << 10))


def interleave(contestants: Mapping[str, Callable[[], Sample]], rounds: int) -> dict[str, Timing]:
    """Machines drift, so each round runs everyone once. A first round only warms the cache."""
    samples: dict[str, list[Sample]] = {name: [] for name in contestants}
    for round_number in range(rounds + 1):
        order = list(contestants) if round_number % 2 else list(reversed(list(contestants)))
        for name in order:
            samples[name].append(contestants[name]())
    baseline = next(iter(samples.values()))[1:]
    return {name: summarize(own[1:], baseline) for name, own in samples.items()}


def summarize(own: list[Sample], baseline: list[Sample]) -> Timing:
    ratios = [ours.seconds / theirs.seconds for ours, theirs in zip(own, baseline, strict=True)]
    seconds = statistics.median(sample.seconds for sample in own)
    return Timing(seconds, statistics.median(ratios), ratios, max(sample.peak_mib for sample in own))


def print_table(timings: Mapping[str, Timing]) -> None:
    print(f"{'':28}{'seconds':>9}{'ratio':>8}{'peak MiB':>10}")
    for name, timing in timings.items():
        print(f"{name:28}{timing.seconds:9.3f}{timing.ratio:8.2f}{timing.peak_mib:10.0f}")

"""Rewrites a synthetic ledger into the shapes that a fast path might stumble on."""

import hashlib
import hmac
import json
import random
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness import HEAD, LEDGER

Row = dict[str, Any]


def canonical(row: Row) -> bytes:
    return json.dumps(row, sort_keys=True).encode()


def unchanged(row: Row, rng: random.Random) -> None:
    """For shapes that differ only in spelling."""


@dataclass(frozen=True)
class Shape:
    change: Callable[[Row, random.Random], None] = unchanged
    spell: Callable[[Row], bytes] = canonical
    exit_code: int = 0


def vary_fields(row: Row, rng: random.Random) -> None:
    """Each row lacks some fields and has others, chosen afresh, so that no guess is safe."""
    for key in ("purpose", "confined", "rationale", "base", "survivors_killed"):
        if rng.random() < 0.2:
            row.pop(key, None)
    additions = {
        "attempt": rng.randrange(4),
        "host": f"runner-{rng.randrange(9)}",
        "load": round(rng.random() * 4, 2),
        "wasm": {"fuel": rng.randrange(10**7), "limits": {"memory_mb": 256, "tables": [1, 2]}, "module": "m.wasm"},
    }
    row.update({key: value for key, value in additions.items() if rng.random() < 0.3})


def many_agents(row: Row, rng: random.Random) -> None:
    row["agent"] += f"-{rng.randrange(125)}"


def large_team(row: Row, rng: random.Random) -> None:
    """48 agents, under a newer runner that adds the same few fields to each row."""
    row["agent"] += f"-{rng.randrange(12)}"
    row.update(attempt=rng.randrange(1, 4), host=f"runner-{rng.randrange(20)}", session=rng.randbytes(8).hex())


def distinct_argv(row: Row, rng: random.Random) -> None:
    if "argv" in row:
        row["argv"].insert(2, f"job-{rng.getrandbits(48):x}")


def short_lived_commands(row: Row, rng: random.Random) -> None:
    """Half of the runs keep the cache of beginnings on. Each other command comes until it is learned, and no more."""
    if "argv" in row:
        row["agent"] = "prover"
        ten_minutes = row["time"][:len("2026-10-01T08:0")]
        row["argv"] = ["python3", "scripts/job.py", ten_minutes if rng.random() < 0.5 else "all"]


def late_differences(row: Row, rng: random.Random) -> None:
    """Rows fit each other's plans up to their last member. A fifth then fit none, and cannot be learned."""
    row.update({f"variable_{number}": rng.randbytes(16).hex() for number in range(4)})
    row["zone\n" if rng.random() < 0.2 else f"zone_{rng.randrange(8)}"] = 0


def defeat_caches(row: Row, rng: random.Random) -> None:
    short_lived_commands(row, rng)
    late_differences(row, rng)


def some_long_lines(row: Row, rng: random.Random) -> None:
    if rng.random() < 0.001:
        row["purpose"] = "long " * int(10 ** rng.uniform(3, 5.5))


def compact_unsorted(row: Row) -> bytes:
    return json.dumps(dict(sorted(row.items(), reverse=True)), separators=(",", ":"), ensure_ascii=False).encode()


SHAPES = {
    "varied-fields": Shape(vary_fields),
    "large-team": Shape(large_team),
    "500-agents": Shape(many_agents),
    "distinct-argv": Shape(distinct_argv),
    "defeats-caches": Shape(defeat_caches),
    "long-lines": Shape(some_long_lines),
    "not-canonical": Shape(spell=compact_unsorted),
    "every-link-broken": Shape(spell=lambda row: canonical({**row, "prev": row["mac"]}), exit_code=1),
    "every-row-torn": Shape(spell=lambda row: canonical(row)[:-20], exit_code=1),
}


def reshape(source: Path, destination: Path, shape: Shape) -> Path:
    """Write the source project's rows in this shape, chained and signed again, unless that is done."""
    if (destination / HEAD).exists():
        return destination
    key, rng = (source / "sample.key").read_bytes(), random.Random(1)

    def signed(row: Row) -> Row:
        return {**row, "mac": hmac.digest(key, canonical(row), "sha256").hex()}

    (destination / LEDGER).parent.mkdir(parents=True, exist_ok=True)
    (destination / "brief.json").write_bytes((source / "brief.json").read_bytes())
    count, last = 0, ""
    # A run keeps the agent and the command that its start was given, as under a real runner.
    started: Row = {}
    with (source / LEDGER).open("rb") as lines, (destination / LEDGER).open("wb") as out:
        for line in lines:
            count += 1
            row = {**json.loads(line), "prev": last}
            del row["mac"]
            shape.change(row, rng)
            if row["action"] in ("run-request", "run-request-timeout"):
                row.update(started)
            started = {key: row[key] for key in ("agent", "argv")} if row["action"] == "run-request-start" else {}
            spelled = shape.spell(signed(row))
            out.write(spelled + b"\n")
            last = hashlib.sha256(spelled).hexdigest()
    (destination / HEAD).write_bytes(canonical(signed({"count": count, "last": last})) + b"\n")
    return destination

"""Finds the `ledgerscan` command that came with this package, and runs it."""

import json
import os
import subprocess
import sysconfig
import tempfile
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from datetime import date, datetime, timedelta, timezone
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import IO, Any

StrPath = str | os.PathLike[str]
Value = StrPath | int | float | date | timedelta
Option = Value | bool | Iterable[Value] | None

# These would take the JSON away from standard output.
RESERVED = {"format", "help", "json", "output"}
# No shell stands between Python and the command, so a leading `~` in these is expanded here.
PATHS = {"accepted", "against", "archive", "baseline", "baseline_accepted", "brief", "checkpoints", "config", "head", "key_file", "ledger",
         "mask_from", "project", "register", "state"}
NOT_DONE = 2


class Error(Exception):
    """The job could not be done.

    `kind` is `usage`, `io`, `not_found`, `refused` or `invalid`. When only some projects or teams
    could not be read, `result` has the whole outcome.
    """

    def __init__(self, message: str, kind: str = "io", result: Any = None) -> None:
        super().__init__(message)
        self.kind = kind
        self.result = result


def recorded_binaries(packages: Iterable[metadata.Distribution]) -> list[Path]:
    return [Path(str(file.locate())) for package in packages for file in package.files or [] if file.name == "ledgerscan"]


def is_editable(package: metadata.Distribution) -> bool:
    """Whether the install only points to sources that lie elsewhere."""
    return all(file.name != Path(__file__).name for file in package.files or [])


@cache
def find_binary() -> Path:
    """The path of the command. Another `ledgerscan` on the PATH may be another version, and is never used."""
    site = Path(__file__).parent.parent
    # `pip install --target` puts it in bin/, and records another place.
    candidates = [site / "bin/ledgerscan", *recorded_binaries(metadata.distributions(name="ledgerscan", path=[str(site)]))]
    installs = list(metadata.distributions(name="ledgerscan"))
    candidates += recorded_binaries(filter(is_editable, installs))
    if all(map(is_editable, installs)):
        candidates.append(Path(sysconfig.get_path("scripts"), "ledgerscan"))
    for path in candidates:
        if path.is_file():
            return path.resolve()
    raise Error(f"the ledgerscan command was not installed with {site / 'ledgerscan'}; install the package again", "not_found")


def listed(name: str, option: Value | Iterable[Value]) -> list[Value]:
    """An option's values. With none at all the command would take every row, which an empty list never means."""
    values = list(option) if isinstance(option, Iterable) and not isinstance(option, str) else [option]
    if not values:
        raise Error(f"{name} is an empty list; give a value, or leave it out", "usage")
    return values


def spell(value: Value) -> str:
    if isinstance(value, datetime) and value.utcoffset() is None:
        value = value.replace(tzinfo=timezone.utc)
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, timedelta):
        return f"{value.total_seconds():.0f}s"
    return os.fspath(value) if isinstance(value, os.PathLike) else str(value)


def flags(options: Mapping[str, Option]) -> Iterator[str]:
    for name, option in options.items():
        flag = "--" + name.replace("_", "-")
        if name in RESERVED:
            raise Error(f"{name}= is not available from Python; run the command for that", "usage")
        if option is True:
            yield flag
        elif name == "redact" and option is False:
            yield "--no-redact"
        elif option is not None and option is not False:
            for value in listed(name, option):
                if isinstance(value, timedelta) and name.endswith("_ms"):
                    value = value // timedelta(milliseconds=1)
                text = spell(value)
                # Joined by `=`, a value may start with a dash.
                yield f"{flag}={os.path.expanduser(text) if name in PATHS else text}"


def first_error(result: Any) -> Error:
    """The error of a job that could be done for only some of its projects or teams."""
    parts = result.get("teams") or {project["name"]: project for project in result["projects"]}
    errors = [(f"{name}: ", part["error"]) for name, part in parts.items() if part.get("error")]
    prefix, error = (errors + [("", error) for error in result.get("alert_errors", [])])[0]
    return Error(prefix + error["message"], error["kind"], result)


def result_of(status: int, stdout: bytes, stderr: bytes) -> Any:
    """The JSON of a command that has ended."""
    try:
        result = json.loads(stdout)
    except ValueError:
        raise Error(f"ledgerscan ended with status {status}: {stderr.decode(errors='replace')}") from None
    if "error" in result:
        raise Error(result["error"]["message"], result["error"]["kind"])
    if status == NOT_DONE:
        raise first_error(result)
    return result


def scratch_file() -> IO[bytes]:
    """A file without a name. On Linux it is in memory, and so needs no room in the temporary folder."""
    return open(os.memfd_create("ledgerscan"), "w+b") if hasattr(os, "memfd_create") else tempfile.TemporaryFile()


@contextmanager
def running(command: str, options: Mapping[str, Option], *arguments: str, fds: Collection[int] = ()) -> Iterator[Callable[[], Any]]:
    """Start the command, and give a function that waits for its JSON. Leaving the block earlier stops the scan.

    The command inherits `fds`. It prints into files, so it never waits for a reader who is busy with one of those.
    """
    line = [str(find_binary()), *command.split(), "--json", *flags(options), *arguments]
    with ExitStack() as stack:
        try:
            stdout, stderr = stack.enter_context(scratch_file()), stack.enter_context(scratch_file())
            process = stack.enter_context(subprocess.Popen(line, stdout=stdout, stderr=stderr, pass_fds=fds))
        except OSError as cause:
            raise Error(f"cannot start {line[0]}: {cause}") from cause
        stack.callback(process.kill)

        def result() -> Any:
            status = process.wait()
            stdout.seek(0)
            stderr.seek(0)
            return result_of(status, stdout.read(), stderr.read())

        yield result


def run(command: str, options: Mapping[str, Option], *arguments: str) -> Any:
    """Give the command's JSON."""
    with running(command, options, *arguments) as result:
        return result()

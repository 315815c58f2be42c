"""Takes the command's Arrow stream into pyarrow."""

import os
import warnings
from collections.abc import Callable, Generator, Mapping
from contextlib import AbstractContextManager
from types import ModuleType
from typing import TYPE_CHECKING, Any

from . import results
from ._command import Option, running, scratch_file

if TYPE_CHECKING:
    import pyarrow


class LedgerWarning(UserWarning):
    """What a table of rows has no room for: findings, accepted findings and warnings."""


def _pyarrow() -> ModuleType:
    try:
        import pyarrow
    except ImportError as missing:
        raise ImportError("ledgerscan needs pyarrow for rows: pip install 'ledgerscan[pyarrow]'") from missing
    module: ModuleType = pyarrow
    return module


def _exporting(options: Mapping[str, Option], fd: int) -> AbstractContextManager[Callable[[], Any]]:
    return running("export", options, "--format=arrow", f"--output=/dev/fd/{fd}", fds=[fd])


def table(options: Mapping[str, Option]) -> "pyarrow.Table":
    """The table is the mapped file itself, so nothing is copied."""
    pyarrow = _pyarrow()
    with scratch_file() as file, _exporting(options, file.fileno()) as result:
        _warn(result(), stacklevel=4)
        with pyarrow.memory_map(f"/dev/fd/{file.fileno()}") as stream:
            return pyarrow.ipc.open_stream(stream).read_all()


def reader(options: Mapping[str, Option]) -> "pyarrow.RecordBatchReader":
    pyarrow, parts = _pyarrow(), _schema_and_batches(options)
    return pyarrow.RecordBatchReader.from_batches(next(parts), parts)


def _schema_and_batches(options: Mapping[str, Option]) -> Generator[Any, None, None]:
    pyarrow, (ours, theirs) = _pyarrow(), os.pipe()
    with open(ours, "rb") as stream, open(theirs, "wb") as their_end:
        with _exporting(options, theirs) as result:
            their_end.close()
            try:
                batches = pyarrow.ipc.open_stream(stream)
                yield batches.schema
                yield from batches
            except (OSError, pyarrow.ArrowInvalid):
                # If the stream is cut off, the command says why.
                stream.close()
                result()
                raise
            # One that is cut off between two batches looks whole.
            _warn(result(), stacklevel=3)


def _warn(outcome: Any, stacklevel: int) -> None:
    verdicts = {f"{team}: ": verdict for team, verdict in outcome["teams"].items()} if "teams" in outcome else {"": outcome}
    for prefix, verdict in verdicts.items():
        for note in _notes(verdict):
            warnings.warn(prefix + note, LedgerWarning, stacklevel=stacklevel)


def _notes(verdict: results.Verdict) -> list[str]:
    notes = []
    if verdict["findings_total"]:
        notes.append(f"The ledger is not consistent. Findings: {verdict['findings_total']}. {verdict['chain_problems'][0]}")
    if verdict["accepted"]:
        notes.append(f"Accepted findings: {len(verdict['accepted'])}.")
    return notes + verdict["warnings"]

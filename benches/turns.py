"""Times commands in slices, which shows a difference of about 2% on a noisy machine.

A shared machine changes its speed faster than one run lasts, so whole runs in turn differ by 10%.
Here all commands run at once, but only one at a time is not stopped. They then meet the same noise.
"""

import os
import select
import signal
import subprocess
import sys
import time
from collections import deque
from collections.abc import Sequence

from harness import Command

SLICE_SECONDS = 0.02


class SlicedRun:
    """One run of a command, which makes progress only within `advance`."""

    def __init__(self, command: Command, exit_code: int) -> None:
        self.command = command
        self.exit_code = exit_code
        self.seconds = 0.0
        self.child: subprocess.Popen[bytes] | None = None
        # Only the child keeps the writing end open, so the pipe becomes readable when it exits.
        self.exited, self.held_by_child = os.pipe()

    def advance(self) -> bool:
        """Let it run for one slice, and say whether it has ended."""
        started = time.perf_counter()
        if self.child is None:
            self.child = subprocess.Popen(self.command, stdout=subprocess.DEVNULL, pass_fds=[self.held_by_child])
            os.close(self.held_by_child)
        else:
            os.kill(self.child.pid, signal.SIGCONT)
        has_exited, _, _ = select.select([self.exited], [], [], SLICE_SECONDS)
        if not has_exited:
            os.kill(self.child.pid, signal.SIGSTOP)
        _, status = os.waitpid(self.child.pid, os.WUNTRACED)
        self.seconds += time.perf_counter() - started
        if os.WIFSTOPPED(status):
            return False
        self.child.returncode = os.waitstatus_to_exitcode(status)
        if self.child.returncode != self.exit_code:
            sys.exit(f"exit {self.child.returncode} from {' '.join(map(str, self.command))}")
        return True

    def close(self) -> None:
        """A child that is left stopped would never end."""
        os.close(self.exited)
        if self.child is not None and self.child.returncode is None:
            self.child.kill()
            self.child.wait()


def seconds_in_turns(commands: Sequence[Command], exit_code: int) -> list[float]:
    runs = [SlicedRun(command, exit_code) for command in commands]
    waiting = deque(runs)
    try:
        while waiting:
            run = waiting.popleft()
            if not run.advance():
                waiting.append(run)
    finally:
        for run in runs:
            run.close()
    return [run.seconds for run in runs]


def ratios_in_turns(theirs: Command, ours: Command, rounds: int, exit_code: int = 0) -> list[float]:
    """Our time over theirs in each round. They start in turn, and a first round only warms the cache."""
    ratios = []
    for round_number in range(rounds + 1):
        if round_number % 2:
            their_seconds, our_seconds = seconds_in_turns([theirs, ours], exit_code)
        else:
            our_seconds, their_seconds = seconds_in_turns([ours, theirs], exit_code)
        ratios.append(our_seconds / their_seconds)
    return ratios[1:]

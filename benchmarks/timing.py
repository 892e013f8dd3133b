"""The cost of a whole process."""

import os
import shlex
import subprocess
import sys
import time


def timed(command: list[str]) -> tuple[float, float]:
    """Wall seconds and peak megabytes. A child's peak starts from what its parent holds, so keep the parent small."""
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"Failed: {shlex.join(command)}")
    return time.perf_counter() - start, usage.ru_maxrss / 1024

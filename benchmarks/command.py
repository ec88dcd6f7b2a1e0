"""The time and peak memory of one tabgauge command.

Memory is the proportional set size summed over the process tree, so shared pages count once.
"""

import contextlib
import subprocess
import sys
import time

import psutil


def memory(process):
    total = 0
    with contextlib.suppress(psutil.Error):
        for member in (process, *process.children(recursive=True)):
            with contextlib.suppress(psutil.Error):
                total += member.memory_full_info().pss
    return total


def measure(label, *arguments):
    start, peak = time.perf_counter(), 0
    line = [sys.executable, "-m", "tabgauge", *map(str, arguments)]
    process = psutil.Popen(line, stdout=sys.stderr)
    while process.poll() is None:
        peak = max(peak, memory(process))
        with contextlib.suppress(psutil.TimeoutExpired):
            process.wait(0.4)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, line)
    print(f"| {label} | {time.perf_counter() - start:.1f} | {peak / 1e9:.2f} |", flush=True)

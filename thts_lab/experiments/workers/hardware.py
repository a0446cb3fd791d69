"""The machine that this process runs on."""

import contextlib
import os
import platform
import re
from functools import cache
from pathlib import Path

from thts_lab.results import Machine


def usable_cores() -> int:
    """More workers than these would eat into one another's time budgets."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    with contextlib.suppress(OSError, ValueError):  # a container's quota, or "max"
        quota, period = map(int, Path("/sys/fs/cgroup/cpu.max").read_text().split())
        cores = min(cores or 1, quota // period)
    return cores or 1


@cache
def this_machine() -> Machine:
    names = []
    with contextlib.suppress(OSError):
        names = re.findall(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return Machine(
        processor=names[0] if names else platform.machine(),
        cores=os.cpu_count() or 1,
        # Machines of one kind differ by a few pages.
        memory=round(os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / 10**6, -2),
        system=f"{platform.system()} {platform.machine()}",
    )

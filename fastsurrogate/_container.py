"""The limits of Linux's control groups, by which containers and batch jobs get less than the machine has."""

import math
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

_MEMBERSHIP, _MOUNT = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")


def cpu_quota() -> float:
    """In cores; infinite where there is none."""

    def of_group(group: Path, unified: bool) -> float:
        names = ["cpu.max"] if unified else ["cpu.cfs_quota_us", "cpu.cfs_period_us"]
        quota, period = (int(word) for name in names for word in (group / name).read_text().split())
        return quota / period if quota > 0 else math.inf

    return _tightest("cpu", of_group)


def free_memory() -> float:
    """In bytes; infinite where there is no limit. Cached files count as free, since the system would drop them."""

    def of_group(group: Path, unified: bool) -> float:
        names = ("memory.max", "memory.current") if unified else ("memory.limit_in_bytes", "memory.usage_in_bytes")
        limit, used = (int((group / name).read_text()) for name in names)
        counts = dict(map(str.split, (group / "memory.stat").read_text().splitlines()))
        prefix = "" if unified else "total_"
        return limit - used + sum(int(counts.get(f"{prefix}{kind}_file", 0)) for kind in ("active", "inactive"))

    return _tightest("memory", of_group)


def _tightest(controller: str, of_group: Callable[[Path, bool], float]) -> float:
    """Over this process's group and all that enclose it, in the unified hierarchy or the controller's own."""
    tightest = math.inf
    with suppress(OSError):
        for line in _MEMBERSHIP.read_text().splitlines():
            _, controllers, path = line.split(":", 2)
            if (unified := not controllers) or controller in controllers.split(","):
                own = Path(path.lstrip("/"))
                for group in (own, *own.parents):
                    with suppress(OSError, ValueError):  # A container hides the outer groups, and "max" is no limit.
                        tightest = min(tightest, of_group(_MOUNT / ("" if unified else controller) / group, unified))
    return tightest

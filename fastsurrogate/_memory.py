"""Refuse at once what cannot fit in memory, where the system would grant it and later kill the process."""

from . import _container

# Asking the system takes longer than small work does.
_ALWAYS_FITS = 200e6


def check_fits(size: float, what: str, remedy: str) -> None:
    """`size` is in bytes."""
    if size <= _ALWAYS_FITS:
        return
    import psutil

    available, process = min(psutil.virtual_memory().available, _container.free_memory()), psutil.Process()
    if hasattr(process, "rlimit") and (cap := process.rlimit(psutil.RLIMIT_AS)[0]) != psutil.RLIM_INFINITY:
        available = min(available, cap - process.memory_info().vms)
    if size > available:
        raise ValueError(f"{what} need {size / 1e9:,.1f} GB of memory, and {available / 1e9:,.1f} GB is free; {remedy}")

"""Refuse at once what cannot fit in memory, where the system would grant it and later kill the process."""

# Asking the system takes longer than small work does.
_ALWAYS_FITS = 200e6


def check_fits(size: float, what: str, remedy: str) -> None:
    """`size` is in bytes."""
    if size <= _ALWAYS_FITS:
        return
    import psutil

    if size > (available := psutil.virtual_memory().available):
        raise ValueError(f"{what} need {size / 1e9:,.1f} GB of memory, and {available / 1e9:,.1f} GB is free; {remedy}")

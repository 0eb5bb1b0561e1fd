"""The command line: arguments in, text out.

The library's names load on first use, so nothing here may touch one while it is imported: `--help` has to be quick.
"""

from .application import main, run

__all__ = ["main", "run"]

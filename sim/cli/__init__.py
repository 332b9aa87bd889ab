"""The `rummy-sim` command.

Each command imports what it needs when it runs, so that `--help` waits for neither pandas nor LLVM.
"""

from __future__ import annotations

import os
from collections.abc import Sequence

_INTERRUPTED = 130


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command line and return its exit code."""
    # Commands draw only into files. A notebook that starts one may name a backend that is not installed here.
    os.environ["MPLBACKEND"] = "agg"
    try:
        from sim.cli.app import execute

        return execute(arguments)
    except KeyboardInterrupt:
        return _INTERRUPTED

"""The `rummy-sim` command.

Each command imports what it needs when it runs, so that `--help` waits for neither pandas nor LLVM.
"""

from __future__ import annotations

import gc
import os
from collections.abc import Sequence

_INTERRUPTED = 130


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command line and return its exit code."""
    # Commands draw only into files. A notebook that starts one may name a backend that is not installed here.
    os.environ["MPLBACKEND"] = "agg"
    # Imports and the compiler make many objects that last. Searching them for garbage is wasted time.
    gc.set_threshold(50_000)
    try:
        from sim.cli.app import execute

        return execute(arguments)
    except KeyboardInterrupt:
        return _INTERRUPTED

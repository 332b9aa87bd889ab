"""`python -m sim` is the `rummy-sim` command."""

import sys

from sim.cli import main

if __name__ == "__main__":
    sys.exit(main())

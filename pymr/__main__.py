"""`python -m pymr`."""

import sys

from pymr.cli import main

if __name__ == "__main__":
    sys.exit(main())

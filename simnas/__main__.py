"""`python -m simnas` is the `simnas` command."""

import sys

from simnas.dispatch import main

if __name__ == "__main__":
    sys.exit(main())

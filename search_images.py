"""Search for a cell on your own images, then retrain the best one and test it."""

import sys

from simnas.commands.images import images_main

if __name__ == "__main__":
    sys.exit(images_main())

"""Pre-train a CATE encoder on the cells of a space. It needs no scores."""

import sys

from simnas.commands.pretrain import pretrain_main

if __name__ == "__main__":
    sys.exit(pretrain_main())

"""`python -m ledgerscan` runs the command."""

import os
import sys

from ._command import find_binary

if __name__ == "__main__":
    os.execv(find_binary(), ["ledgerscan", *sys.argv[1:]])

"""`python -m tercet.semq`, which is `tercet semq`."""

import sys

from tercet.__main__ import main

if __name__ == "__main__":
    sys.argv.insert(1, "semq")
    sys.exit(main())

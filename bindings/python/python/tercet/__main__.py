"""The `tercet` command."""

import signal
import sys

from tercet._native import run_command


def main() -> int:
    """Run the command on this process's arguments and return its exit status."""
    # Python's own handler would only set a flag that the command never reads.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    return run_command(sys.argv)


if __name__ == "__main__":
    sys.exit(main())

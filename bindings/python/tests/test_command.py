import subprocess
import sys
from pathlib import Path

import tercet


def test_the_package_installs_the_command():
    command = Path(sys.executable).with_name("tercet")
    ran = subprocess.run([command, "--version"], capture_output=True, text=True)
    assert (ran.returncode, ran.stdout) == (0, f"tercet {tercet.__version__}\n")


def test_the_exit_status_comes_through():
    ran = subprocess.run([sys.executable, "-m", "tercet", "nonsense"], capture_output=True)
    assert ran.returncode == 2

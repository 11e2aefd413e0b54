import signal
from pathlib import Path

import pytest

REPOSITORY = Path(__file__).resolve().parents[3]
SHARED = REPOSITORY.parent / "shared"


def pytest_configure():
    # A shell starts a background job with Ctrl-C ignored, and some tests wait for it.
    signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_report_header():
    return f"public files in ../shared: {'used' if SHARED.is_dir() else 'absent'}"


@pytest.fixture(scope="session")
def repository():
    return REPOSITORY


@pytest.fixture(scope="session")
def shared():
    if not SHARED.is_dir():
        pytest.skip("needs the public files in ../shared")
    return SHARED

"""The manual's examples run as written, each page in a scratch folder that holds `samples/`."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import examples
import pytest

REPOSITORY = Path(__file__).resolve().parents[3]
PAGES = [
    page
    for pattern in ["README.md", "docs/**/*.md", "crates/*/README.md"]
    for page in sorted(REPOSITORY.glob(pattern))
    # Ray needs a private network, so a leg of its own runs that page.
    if page.name != "ray.md" and any(examples.examples(page))
]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(REPOSITORY)))
def test_a_pages_examples_run(page, tmp_path):
    shutil.copytree(REPOSITORY / "samples", tmp_path / "samples")
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    ran = subprocess.run(
        [sys.executable, examples.__file__, page, "python", "sh"],
        cwd=tmp_path,
        env={**os.environ, "PATH": path},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        timeout=300,
    )
    assert ran.returncode == 0, ran.stderr.decode(errors="replace")


def test_links_between_pages_resolve():
    for pattern in ["*.md", "docs/**/*.md", "crates/*/README.md", "bindings/*/README.md"]:
        for page in REPOSITORY.glob(pattern):
            prose = re.sub(r"(?s)```.*?```|`[^`\n]*`", "", page.read_text(encoding="utf-8"))
            for target in re.findall(r"\]\((?!\w+:)([^)#]+)", prose):
                assert (page.parent / target).exists(), f"{page} links to {target}"

"""The manual's examples run as written.

A page's `python` blocks, and its `sh` blocks that call `tercet`, run in order in one scratch folder
that holds `samples/`. A command that is meant to fail ends with a comment such as `# exits 1`.
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

REPOSITORY = Path(__file__).resolve().parents[3]
FENCE = re.compile(r"^```(python|sh)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
CALLS_TERCET = re.compile(r"(^|\| *)tercet ", re.MULTILINE)
EXPECTED_FAILURE = re.compile(r"^(.*\S) +# exits (\d)\b.*$", re.MULTILINE)


def examples(page):
    for language, code in FENCE.findall(page.read_text(encoding="utf-8")):
        if language == "python":
            yield language, code
        elif CALLS_TERCET.search(code := code.replace("cargo run --release -- ", "tercet ")):
            yield language, EXPECTED_FAILURE.sub(r"\1 && exit 9 || test $? = \2", code)


PAGES = [
    page
    for pattern in ["README.md", "docs/**/*.md", "crates/*/README.md"]
    for page in sorted(REPOSITORY.glob(pattern))
    # Ray needs a private network, so a leg of its own runs that page.
    if page.name != "ray.md" and any(examples(page))
]


def run_examples(page, folder):
    shutil.copytree(REPOSITORY / "samples", folder / "samples")
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    script = "import subprocess as _subprocess\n"
    for language, code in examples(page):
        shell = ["bash", "-euxo", "pipefail", "-c", code]
        script += code if language == "python" else f"_subprocess.run({shell!r}, check=True)\n"
    (folder / "page.py").write_text(script, encoding="utf-8")
    ran = subprocess.run(
        [sys.executable, "page.py"],
        cwd=folder,
        env={**os.environ, "PATH": path},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        timeout=300,
    )
    assert ran.returncode == 0, ran.stderr.decode(errors="replace")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(REPOSITORY)))
def test_a_pages_examples_run(page, tmp_path):
    run_examples(page, tmp_path)


def test_links_between_pages_resolve():
    for pattern in ["*.md", "docs/**/*.md", "crates/*/README.md", "bindings/*/README.md"]:
        for page in REPOSITORY.glob(pattern):
            prose = re.sub(r"(?s)```.*?```|`[^`\n]*`", "", page.read_text(encoding="utf-8"))
            for target in re.findall(r"\]\((?!\w+:)([^)#]+)", prose):
                assert (page.parent / target).exists(), f"{page} links to {target}"

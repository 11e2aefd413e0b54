"""Runs a page's examples in the current folder: `examples.py PAGE LANGUAGE...`.

They are its `python` blocks and those `sh` blocks that call `tercet`, in order. A command that is
meant to fail ends with a comment such as `# exits 1`.
"""

import re
import subprocess
import sys
from pathlib import Path

FENCE = re.compile(r"^```(python|sh)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
CALLS_TERCET = re.compile(r"(^|\| *)tercet ", re.MULTILINE)
EXPECTED_FAILURE = re.compile(r"^(.*\S) +# exits (\d)\b.*$", re.MULTILINE)


def examples(page):
    for language, code in FENCE.findall(page.read_text(encoding="utf-8")):
        if language == "python":
            yield language, code
        elif CALLS_TERCET.search(code := code.replace("cargo run --release -- ", "tercet ")):
            yield language, EXPECTED_FAILURE.sub(r"\1 && exit 9 || test $? = \2", code)


def run(page, languages):
    chosen = [(language, code) for language, code in examples(page) if language in languages]
    assert chosen, f"{page} has no example"
    variables = {"__name__": "__main__"}
    for language, code in chosen:
        if language == "python":
            exec(compile(code, str(page), "exec"), variables)
        else:
            subprocess.run(["bash", "-euo", "pipefail", "-c", code], check=True)


if __name__ == "__main__":
    run(Path(sys.argv[1]), sys.argv[2:])

"""The manual's commands run, and its links lead somewhere."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from samples import EXAMPLES, ROOT

GUIDES = sorted((ROOT / "docs").glob("*.md"))
PAGES = [*GUIDES, *ROOT.glob("README*.md"), EXAMPLES / "README.md"]
BLOCK = re.compile(r"^```(sh|python)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def script(page):
    """One program, so that a page's Python blocks share their names."""
    steps = [
        code if kind == "python" else f"__import__('subprocess').check_call({shell(code)!r})\n"
        for kind, code in BLOCK.findall(page.read_text("utf-8"))
    ]
    return "".join(steps)


def shell(code):
    return ["bash", "-ec", code]


@pytest.mark.parametrize("page", [p for p in PAGES if script(p)], ids=lambda page: page.name)
def test_the_commands_of_a_page_run_in_order(page, tmp_path):
    shutil.copytree(EXAMPLES, tmp_path / "examples")
    (tmp_path / "page.py").write_text(script(page), "utf-8")
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    # Other tests run beside this one, so workers would only add their start-up time.
    environment = os.environ | {"PATH": path, "LOKY_MAX_CPU_COUNT": "1"}
    done = subprocess.run(
        [sys.executable, "page.py"], cwd=tmp_path, env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr[-3000:]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_to_a_file_and_a_heading(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists(), file
        assert not anchor or anchor in anchors(target), f"{file}#{anchor}"

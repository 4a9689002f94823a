"""Runs the examples in the README and in docs/, a page at a time, in order.

Each page has one namespace, and a temporary folder with copies of `models/` and `corpora/`.

- A `python` block is run.
- In a `sh` block, each line that starts with `crpgram` is run and must succeed.
- A block that starts with a file's name, as in `# grid.toml` or `# grid.toml: why`, is saved.
- A `text` block shows what the blocks since the last such one printed, and is checked line by line.
  Spacing does not count, and `...` stands for anything. Other text needs no language.
- A block that is slow or needs outside data has `<!-- not run: the reason -->` on the line above.
"""

import itertools
import re
import shlex
import shutil
import sys
import types
from pathlib import Path

import pytest

from crpgram.cli import main

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(r"(<!-- not run\b[^\n]*-->\s*\n)?^( *)```(\w*)[^\n]*\n(.*?)^ *```", re.M | re.S)
FILE_NAME = re.compile(r"# ([\w-]+\.\w+)[:\n]")


def run_page(page, namespace, capsys):
    text, is_skipped = page.read_text("utf-8"), False
    for block in BLOCK.finditer(text):
        skipped, indent, language, code = block.groups()
        code = re.sub(rf"(?m)^{indent}", "", code)
        is_skipped = skipped or (is_skipped and language == "text")
        if is_skipped:
            continue
        if name := FILE_NAME.match(code):
            Path(name[1]).write_text(code, "utf-8")
        elif language == "python":
            above = "\n" * text.count(
                "\n", 0, block.start(4)
            )  # so that errors give the page's line
            exec(compile(above + code, str(page), "exec"), namespace)
        elif language == "sh":
            for line in code.replace("\\\n", " ").splitlines():
                run_command(line)
        elif language == "text":
            printed = " ".join("\n".join(capsys.readouterr()).split())
            for part in re.split(r"\n|\.\.\.", code):
                assert " ".join(part.split()) in printed, f"{page.name} shows what is not printed"


def run_command(line):
    if not line.startswith("crpgram "):
        return
    words = shlex.split(line, comments=True)[1:]
    try:
        status = main(list(itertools.takewhile(lambda word: word not in ("|", ">"), words)))
    except SystemExit as stop:  # as after --help
        status = stop.code
    assert status == 0, line


@pytest.fixture
def namespace(tmp_path, monkeypatch):
    for folder in ("models", "corpora"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "agg")
    monkeypatch.setitem(sys.modules, "page", types.ModuleType("page"))
    return vars(sys.modules["page"])


@pytest.mark.filterwarnings("ignore::crpgram.CrpgramWarning")
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_run(page, namespace, capsys):
    run_page(page, namespace, capsys)


def test_blocks_are_run_saved_or_skipped_and_a_failure_shows(namespace, capsys):
    page = Path("page.md")
    page.write_text(
        "```python\nx = 1\n```\n<!-- not run: slow -->\n```python\nx = 2\n```\n"
        "```toml\n# a.toml\nk = 1\n```\n```sh\nls\ncrpgram inspect \\\n absent.txt\n```\n"
    )
    with pytest.raises(AssertionError, match=r"absent\.txt"):
        run_page(page, namespace, capsys)
    assert namespace["x"] == 1 and Path("a.toml").exists()
    page.write_text("```python\nprint('a  b', 2)\n```\n```text\na b ...\n3\n```\n")
    with pytest.raises(AssertionError, match="not printed"):
        run_page(page, namespace, capsys)

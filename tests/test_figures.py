import importlib.util
import sys
from pathlib import Path

import pytest

SPEC = importlib.util.spec_from_file_location(
    "figures", Path(__file__).parents[1] / "scripts" / "maintenance" / "figures.py"
)
figures = importlib.util.module_from_spec(SPEC)
SPEC.loader.exec_module(figures)

PAGE = """# A page
## Results
    python scripts/toy.py DATA/a --peer CHECKOUT
<!-- quoted: 79.4 -->
### Scores
| Model | F1 | CPU s |
|---|---|---|
| 2 chains | 83.8% | 10 |
| loser | -1,234.5 | 10 |

A peer has 70.1.
## Limits
| Depth | 200 |
"""


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    for folder in ("docs", "scripts"):
        (tmp_path / folder).mkdir()
    (tmp_path / "docs" / "page.md").write_text(PAGE)
    monkeypatch.setattr(figures, "ROOT", tmp_path)

    def printing(output, *arguments):
        code = f"import sys\nassert sys.argv[1:] == ['there/a']\nprint({output!r})"
        (tmp_path / "scripts" / "toy.py").write_text(code)
        monkeypatch.setattr(sys, "argv", ["figures.py", *arguments])
        return figures.main(), capsys.readouterr().out

    return printing


def test_figures_hold_when_rounded_and_times_may_drift(run):
    status, printed = run("0.8381 in 13 s\nloser -1234.52", "page", "--set", "DATA=there")
    assert status == 0 and "Scores: 5 figures, 0 rows moved" in printed
    assert "not printed: 70.1" in printed and "79.4" not in printed and "Limits" not in printed


def test_a_moved_figure_is_reported_with_its_new_value(run):
    status, printed = run("0.8381 in 13 s\nloser 1234.52", "toy.py", "--set", "DATA=there")
    assert status == 1 and "moved: -1,234.5 in | loser" in printed
    assert "nearest output: loser 1234.52" in printed


def test_a_command_that_cannot_run_or_that_fails_is_no_success(run):
    for arguments, message in (([], "give --set DATA="), (["--set", "DATA=x"], "toy.py failed")):
        status, printed = run("", "docs/page.md", *arguments)
        assert status == 1 and message in printed

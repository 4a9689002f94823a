"""Run the scripts that the manual names, and report the figures that have moved.

    figures.py --set DATA=FOLDER              every page; this takes hours
    figures.py docs/tsg.md --set DATA=FOLDER  one page
    figures.py em_foil                        one script, wherever it is named

A section of a page is checked against what the commands in it print. A subsection with no command
has those of the section above it. A figure holds if some printed number rounds to it, perhaps as a
percentage; a time or a size holds within a factor of 1.5. Figures in tables must hold. Those in
prose may be quoted from elsewhere, so they are only listed. A comment in the section, such as
`<!-- quoted: 79.4 68.8 -->`, exempts figures. The README's must stand on some page.

A word in capitals in a command stands for what `--set` gives. An option whose word is not given
is left out. The exit status is 1 if a figure moved, or if a command failed or could not be run.
"""

from __future__ import annotations

import argparse
import difflib
import hashlib
import re
import shlex
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[2]
COMMAND = re.compile(r"(?m)^ *(python scripts/[\w/]+\.py.*)$|`(python scripts/[\w/]+\.py[^`]*)`")
NUMBER = re.compile(r"(?<![\w.])[-+]?\d+(?:,\d{3})*(?:\.\d+)?(?!\w)")
PLACEHOLDER = re.compile(r"[A-Z][A-Z_]{2,}(?=/|$)")
NOISY = re.compile(r"CPU|[Ww]all|\bM?B\b|\d m?s\b|second|minute|times")
NOT_FIGURES = re.compile(r"(?s)```.*?```|`[^`]*`|<!--.*?-->|\]\([^)]*\)")
TOLERANCE = 1.5


class Section(NamedTuple):
    title: str
    text: str
    commands: list[str]


class Figure(NamedTuple):
    text: str
    line: str
    is_noisy: bool


def sections(page: str) -> Iterator[Section]:
    inherited: list[str] = []
    for text in re.split(r"(?m)^(?=##+ )", page.replace("\\\n", " ")):
        commands = [" ".join((alone or inline).split()) for alone, inline in COMMAND.findall(text)]
        commands = [command for command in commands if "/figures.py" not in command]
        if not text.startswith("###"):
            inherited = commands
        yield Section(text.partition("\n")[0].strip("# "), text, commands or inherited)


def numbers(text: str) -> list[str]:
    return NUMBER.findall(text.replace("\N{MINUS SIGN}", "-"))


def figures(text: str) -> Iterator[Figure]:
    """Every number in a table but for its labels, and every decimal or percentage in prose."""
    quoted = numbers(" ".join(re.findall(r"(?s)<!-- quoted:(.*?)-->", text)))
    header: list[str] = []
    for line in NOT_FIGURES.sub("", text).split("\n"):
        cells = re.split(r"(?<!\\)\|", line)[1:-1] if line.startswith("|") else []
        if not cells:
            found = [(x, line) for x in numbers(line) if "." in x or f"{x}%" in line]
        else:
            pairs = list(zip(header, cells, strict=False))[1:]
            found = [
                (x, f"{title} {cells[0]} {cell}") for title, cell in pairs for x in numbers(cell)
            ]
        header = (header or cells) if cells else []
        for number, context in found:
            if number not in quoted:
                yield Figure(number, line, bool(NOISY.search(context)))


def holds(figure: Figure, printed: list[float]) -> bool:
    value = float(figure.text.replace(",", ""))
    half = 0.5001 * 10 ** -len(figure.text.partition(".")[2])
    for number in printed:
        number = number if figure.text[0] in "+-" else abs(number)
        if abs(number - value) <= half or abs(100 * number - value) <= half:
            return True
        if figure.is_noisy and value / TOLERANCE <= number <= value * TOLERANCE:
            return True
    return False


def check(text: str, output: str) -> tuple[list[str], list[str]]:
    """A message for each table row that has moved, and the figures in prose that were not seen."""
    printed = [float(number.replace(",", "")) for number in numbers(output)]
    rows: dict[str, list[str]] = {}
    prose: list[str] = []
    for figure in figures(text):
        if not holds(figure, printed):
            is_row = figure.line.startswith("|")
            (rows.setdefault(figure.line, []) if is_row else prose).append(figure.text)
    lines = [" ".join(line.split()) for line in output.split("\n")]
    moved = []
    for row, lost in rows.items():
        (nearest,) = difflib.get_close_matches(row.replace("| ", ""), lines, 1, 0)
        moved.append(f"{', '.join(lost)} in {row}\n      nearest output: {nearest}")
    return moved, prose


def fill(command: str, given: dict[str, str]) -> list[str]:
    """The command's words. Raises KeyError if a placeholder is needed but not given."""
    words: list[str] = []
    for word in shlex.split(command, comments=True)[1:]:
        if not (name := PLACEHOLDER.match(word)):
            words.append(word)
        elif name[0] not in given and words[-1].startswith("--"):
            words.pop()
        else:
            words.append(given[name[0]] + word[name.end() :])
    return words


class Runner:
    """Runs each command once."""

    def __init__(self, given: dict[str, str], folder: Path | None) -> None:
        self._given, self._folder, self._outputs = given, folder, dict[str, str]()

    def output(self, command: str) -> str:
        words = fill(command, self._given)
        name = f"{Path(words[0]).stem}-{hashlib.sha256(repr(words).encode()).hexdigest()[:8]}.txt"
        kept = self._folder / name if self._folder else None
        if kept and kept.exists():
            return kept.read_text("utf-8")
        if name not in self._outputs:
            print(f"running {shlex.join(words)}", file=sys.stderr, flush=True)
            done = subprocess.run(
                [sys.executable, *words], cwd=ROOT, capture_output=True, text=True, check=True
            )
            self._outputs[name] = done.stdout
            if kept:
                kept.parent.mkdir(parents=True, exist_ok=True)
                kept.write_text(done.stdout, "utf-8")
        return self._outputs[name]


def report(place: str, section: Section, runner: Runner) -> bool:
    """Print how the section's figures fared. True if those in its tables all hold."""
    try:
        output = "\n".join(map(runner.output, section.commands))
    except KeyError as missing:
        print(f"{place}: not run; give --set {missing.args[0]}=...")
        return False
    except subprocess.CalledProcessError as failure:
        print(f"{place}: {failure.cmd[1]} failed:\n{failure.stderr[-1000:]}")
        return False
    moved, prose = check(section.text, output)
    print(
        f"{place}: {len(list(figures(section.text)))} figures, {len(moved)} rows moved", flush=True
    )
    for message in moved:
        print(f"    moved: {message}")
    if prose:
        print(f"    in prose, and not printed: {', '.join(prose)}")
    return not moved


def main() -> int:
    layout = argparse.RawDescriptionHelpFormatter
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=layout)
    parser.add_argument("only", nargs="*", help="pages or scripts; by default all")
    parser.add_argument("--set", action="append", default=[], metavar="WORD=VALUE")
    parser.add_argument("--outputs", type=Path, help="keep outputs here, and reuse those there")
    options = parser.parse_args()
    given = dict(assignment.partition("=")[::2] for assignment in options.set)
    given = {k: str(Path(v).resolve()) if Path(v).exists() else v for k, v in given.items()}
    pages = {path: path.read_text("utf-8") for path in sorted((ROOT / "docs").glob("*.md"))}
    known = {path.name for path in [*pages, *(ROOT / "scripts").glob("*.py")]} | {"README.md"}
    wanted = set()
    for name in (Path(name).name for name in options.only):
        if not (found := known & {name, f"{name}.md", f"{name}.py"}):
            parser.error(f"there is no page or script called {name}")
        wanted |= found
    runner, results = Runner(given, options.outputs), []
    for path, page in pages.items():
        for section in sections(page):
            names = {path.name, *(Path(command.split()[1]).name for command in section.commands)}
            if section.commands and (not wanted or wanted & names):
                results.append(report(f"{path.name}, {section.title}", section, runner))
    if not wanted or "README.md" in wanted:
        moved, prose = check((ROOT / "README.md").read_text("utf-8"), "\n".join(pages.values()))
        print(f"README.md: {len(moved) + len(prose)} figures or rows stand on no page")
        print(*(f"    {message}\n" for message in moved + prose), sep="", end="")
        results.append(not moved)
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())

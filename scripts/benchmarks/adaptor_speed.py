"""Time a sweep of Brent: at ten times its size, and against py-cfg on the same grammar file.

python scripts/benchmarks/adaptor_speed.py DATA [--py-cfg BINARY]

DATA holds segmentation/brent.txt.gz. BINARY is Mark Johnson's py-cfg, which wordseg calls `ag`.
Both programs start from the rules alone, learn the rules' weights, sample hyperparameters under
the same priors, and resample table labels in every sweep. The second half of a run is timed.
"""

import argparse
import re
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from adaptor import BRENT, VOWELS
from processes import run

import crpgram
from crpgram.families.adaptor.notation import read_rules

SWEEPS = {"unigram": 200, "colloc": 20, "colloc-syllables": 3}
PY_CFG = ["-d", 0, "-D", "-E", "-R", -1, "-e", 1, "-f", 1, "-g", 100, "-h", 1, "-a", 0.5, "-b", 100]


def as_py_cfg(model: str, lines: list[str]) -> str:
    """A bundled grammar in py-cfg's notation, with a rule for every unit."""
    settings = crpgram.start(lines[:1], model, settings={"vowels": VOWELS}).settings
    rules = [(r.parent, r.children) for r in read_rules(settings["rules"], 1.0).rules]
    units = set("".join(lines))
    classes = {"<unit>": units, "<vowel>": units & set(VOWELS), "<consonant>": units - set(VOWELS)}

    def name(symbol: object) -> str:
        return re.sub("[<>]", "", str(symbol)).replace("+", "List")

    written = [
        f"{'1 1 ' * (parent not in settings['adapted'])}{name(parent)} --> "
        + " ".join(map(name, children))
        for parent, children in rules
    ]
    for own, members in classes.items():
        if any(own in children for _, children in rules):
            written += [f"1 1 {name(own)} --> {unit}" for unit in sorted(members)]
    return "\n".join(written) + "\n"


def late_sweep(ends: Sequence[float]) -> float:
    """The mean length of a sweep in the second half of a run, given when each sweep ended."""
    return float(np.diff(ends)[len(ends) // 2 - 1 :].mean())


def ours(lines: list[str], model: str | Path, sweeps: int, seed: int = 0) -> tuple[float, float]:
    """CPU seconds for a sweep, and the last log joint."""
    plan = {"sampling": {"sweeps": sweeps, "chains": 1}}
    fit = crpgram.start(lines, model, seed=seed, settings=plan)
    times = [time.process_time() for _ in fit.sweeps(jobs=1)]
    return late_sweep(times), fit.traces()["log_joint"][0, -1]


def theirs(binary: str, lines: Path, grammar: Path, sweeps: int) -> tuple[float, float]:
    trace = grammar.with_suffix(".trace")
    run([binary, *PY_CFG, "-r", 1, "-n", sweeps, "-F", trace, grammar], stdin=str(lines))
    _, _, times, costs = np.loadtxt(trace, usecols=range(4), unpack=True)
    return late_sweep(times[1:]), -costs[-1]


def against_py_cfg(lines: list[str], binary: str, folder: Path) -> None:
    spaced = folder / "brent.yld"
    spaced.write_text("".join(" ".join(line) + "\n" for line in lines))
    for model, sweeps in SWEEPS.items():
        grammar = folder / f"{model}.lt"
        grammar.write_text(as_py_cfg(model, lines))
        slow, log_joint = theirs(binary, spaced, grammar, sweeps)
        seconds, logs = np.transpose([ours(lines, grammar, sweeps, seed) for seed in range(3)])
        print(
            f"{model}, {sweeps} sweeps: py-cfg {slow:.2f} s, crpgram {seconds.mean():.3f} s, "
            f"{slow / seconds.mean():.0f} times as fast; log joint {log_joint:,.0f} against "
            + ", ".join(f"{log:,.0f}" for log in logs),
            flush=True,
        )


def growth(lines: list[str]) -> None:
    """Each copy has its phonemes shuffled anew, so that the lexicon grows tenfold too."""
    rng, units = np.random.default_rng(0), sorted(set("".join(lines)))
    codes = [str.maketrans(dict(zip(units, rng.permutation(units), strict=True))) for _ in range(9)]
    others = [line.translate(code) for code in codes for line in lines]
    once = ours(lines, "colloc", 12)[0]
    print(f"colloc, Brent: {once:.3f} s")
    for name, more in (("repeated", lines * 9), ("with new words", others)):
        seconds = ours(lines + more, "colloc", 12)[0]
        print(f"colloc, ten times Brent, {name}: {seconds:.2f} s, {seconds / once:.1f} times")
    for length in (100, 1000):
        text = "".join(lines)[:10_000]
        long = [text[start : start + length] for start in range(0, len(text), length)]
        print(f"colloc, a line of {length} units: {ours(long, 'colloc', 3)[0] / len(long):.4f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.split("\n")[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--py-cfg", metavar="BINARY")
    options = parser.parse_args()
    lines = ["".join(words) for words in crpgram.read(options.data / BRENT, format="words")]
    ours(lines[:100], "colloc", 12)  # compiles
    growth(lines)
    if options.py_cfg:
        with tempfile.TemporaryDirectory() as folder:
            against_py_cfg(lines, options.py_cfg, Path(folder))


if __name__ == "__main__":
    main()

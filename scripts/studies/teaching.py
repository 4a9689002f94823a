"""Learn SCAN from a few commands: chosen by `suggest`, or at random.

python scripts/studies/teaching.py [--seeds N] [--plot FILE]

Each seed starts from 8 random commands of at most five words, and adds more from another 150 such.
The score is on random commands of any length, apart from those 158.
"""

import argparse
import random
import time
import warnings
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

import crpgram

SHORT, FIRST, POOL = 5, 8, 150
SIZES = (8, 12, 16, 20)
STYLES = {"chosen": ("#0072b2", "o"), "random": ("#d55e00", "s")}


def curves(commands: list[Any], tested: int, seed: int) -> dict[str, list[float]]:
    rng = random.Random(seed)
    short = rng.sample([pair for pair in commands if len(pair.input) <= SHORT], FIRST + POOL)
    test = rng.sample(sorted(set(commands) - set(short)), tested)
    symbols = sorted({symbol for pair in short for symbol in pair.output})

    def learn(study: list[Any]) -> crpgram.Fit:
        return crpgram.start(study, symbols=symbols, seed=seed, jobs=1).resume()

    study, pool = short[:FIRST], {" ".join(pair.input): pair for pair in short[FIRST:]}
    fit = learn(study)
    chosen = [fit.evaluate(test).accuracy]
    while len(study) < SIZES[-1]:
        study.append(pool.pop(crpgram.grammars(fit).suggest(pool)[0]["input"]))
        fit = learn(study)
        if len(study) in SIZES:
            chosen.append(fit.evaluate(test).accuracy)
    others = [learn(short[:size]).evaluate(test).accuracy for size in SIZES[1:]]
    return {"chosen": chosen, "random": [chosen[0], *others]}


def plot(scores: dict[str, np.ndarray], path: Path) -> None:
    figure = Figure((5, 3.2), layout="constrained")
    axis = figure.subplots()
    for shift, (name, rows) in zip((-0.15, 0.15), scores.items(), strict=True):
        colour, marker = STYLES[name]
        axis.plot(np.add(SIZES, shift), rows.T, ".", color=colour, alpha=0.3)
        axis.plot(SIZES, rows.mean(axis=0), color=colour, marker=marker, label=name)
    axis.set(xlabel="Study commands", ylabel="Accuracy on other commands", xticks=SIZES)
    axis.spines[["top", "right"]].set_visible(False)
    axis.legend(frameon=False, loc="lower right")
    figure.savefig(path, dpi=120)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--tested", type=int, default=100, help="commands to score on")
    parser.add_argument("--plot", type=Path, default=Path("teaching.png"))
    options = parser.parse_args()
    warnings.simplefilter("ignore", crpgram.CrpgramWarning)
    commands, found = list(crpgram.read("scan")), []
    for seed in range(options.first_seed, options.first_seed + options.seeds):
        found.append(curves(commands, options.tested, seed))
        print(f"seed {seed}: {found[-1]}", flush=True)
    scores = {name: np.array([each[name] for each in found]) for name in STYLES}
    for name, rows in scores.items():
        for size, column in zip(SIZES, rows.T, strict=True):
            perfect = f"100% in {(column == 1).sum()} of {len(column)} seeds"
            print(f"{name}, {size:2} commands: mean {column.mean():6.1%}, {perfect}")
    print(f"{time.process_time():.0f} CPU s")
    plot(scores, options.plot)


if __name__ == "__main__":
    main()

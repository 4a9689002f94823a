"""Draw languages from a model's prior, learn each with that model, and check its confidence.

python scripts/studies/calibration.py [--model NAME] [--languages N] [--seed N]

A learner is calibrated if the answers to which it gives 80% are right 80% of the time.
"""

import argparse
import time
import warnings

import numpy as np

import crpgram

EDGES = (0.5, 0.8, 0.95)

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--model", default="instructions")
parser.add_argument("--languages", type=int, default=300)
parser.add_argument("--seed", type=int, default=0)
options = parser.parse_args()
warnings.simplefilter("ignore", crpgram.CrpgramWarning)

started, rows = time.process_time(), []
for language in crpgram.grammars(options.model).languages(options.languages, options.seed):
    fit = crpgram.start(language.episode, options.model, jobs=1).resume()
    queries = language.episode.queries or ()
    answers = fit.predict_all([pair.input for pair in queries])
    rows.append(
        [
            (answer.prob(answer.best), answer.best == " ".join(pair.output))
            for answer, pair in zip(answers, queries, strict=True)
        ]
    )
sure, right = np.moveaxis(np.array(rows), 2, 0)  # each has a row for a language
bands = np.digitize(sure, EDGES)


def describe(name: str, chosen: np.ndarray) -> None:
    """The interval allows for one language's answers going wrong together."""
    gap = (sure - right)[chosen].mean()
    error = np.linalg.norm(((sure - right - gap) * chosen).sum(axis=1)) / chosen.sum()
    found = f"{chosen.sum():8}{sure[chosen].mean():8.1%}{right[chosen].mean():8.1%}"
    print(f"{name:12}{found}{100 * gap:+8.1f} ± {196 * error:.1f}")


print(f"{'':12}{'answers':>8}{'said':>8}{'right':>8}{'gap':>8}")
for band in np.unique(bands):
    describe("{:.0%} to {:.0%}".format(*(0, *EDGES, 1)[band : band + 2]), bands == band)
describe("all", bands >= 0)
missed = np.abs(np.bincount(bands.ravel(), (sure - right).ravel())).sum() / sure.size
print(f"Mean size of a band's gap, weighted by its answers: {100 * missed:.1f} points")
print(f"{(time.process_time() - started) / len(rows):.2f} CPU s a language")

"""Few-shot accuracy over a folder of episodes, each learned alone with default settings.

python scripts/benchmarks/episodes.py FOLDER [--prior fixed]

A model is calibrated if the answers to which it gives 80% are right 80% of the time.
"""

import argparse
import itertools
import time

import numpy as np

import crpgram

BANDS = (0, 0.5, 0.8, 0.95, 1)

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("folder")
parser.add_argument("--prior", default="crp")
options = parser.parse_args()

episodes = crpgram.read(options.folder)
started, answers, scores = time.process_time(), [], []
warned = []
for episode in episodes:
    fit = crpgram.start(episode, prior=options.prior).resume(jobs=1)
    for words, output in episode.queries:
        best, probability = fit.predict(words).items()[0]
        answers.append((probability, best == " ".join(output)))
    scores.append(np.mean([is_right for _, is_right in answers[-len(episode.queries) :]]))
    warned += fit.warnings[:1]
sure, right = np.array(answers).T
error = 1.96 * np.std(scores) / len(episodes) ** 0.5
print(f"{len(episodes)} episodes, {len(right)} queries: {right.mean():.1%} ± {error:.1%} right")
print(f"{(time.process_time() - started) / len(episodes):.2f} CPU s an episode")
print(f"{len(warned)} episodes had warnings", *warned[:3], sep="\n  ")
for low, high in itertools.pairwise(BANDS):
    if (inside := (low <= sure) & ((sure < high) | (high == 1))).any():
        said = f"{inside.sum():5} answers with a mean probability of {sure[inside].mean():.1%}"
        print(f"{low:.0%} to {high:.0%}: {said}, {right[inside].mean():.1%} right")

"""Score the participant model on people's responses, beside its baselines.

The responses were collected by Lake, Linzen and Baroni (2019), and published with Lake and Baroni
(2023) at github.com/brendenlake/MLC. docs/people.md says what the folder must hold.

Every model is a list of candidates, and every response is scored under the candidate and the lapse
rate that did best on other responses. Each figure is a mean over seeds, with a 95% interval.
"""

import argparse
import itertools
import math
import random
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from lapses import LAPSES, RATES, Meant, Words, probabilities
from scipy.stats import t

import crpgram

Pair = tuple[Words, Words]
Settings = dict[str, Any]
Points = dict[str, list[tuple[float, float]]]
"""By prior: for each distinct response, its share among people and its probability."""

PRIORS = ("crp", "fixed")
POOL = 6
"""People chose among six colours, whether or not a study item showed them."""
LISTED = 150
"""Outputs of an answer that are scored. Leaving out the rest can only lower a score."""
OF_TOKENS = {
    "responses.forget": [0.01, 0.03],
    "responses.one_to_one": [0, 0.03],
    "responses.concatenate": [0, 0.03],
    "responses.flip": [0, 0.03, 0.06],
}
WORD_FOR_WORD = [0, 0.025, 0.05, 0.1]
NO_LAPSES = dict.fromkeys([*OF_TOKENS, "responses.word_for_word", "responses.slip"], 0)
CHAINS = 8
"""A response that no chain happens on scores far too low, so one chain would understate a model."""
BRIEFLY = {"sweeps": 160, "cooling": 0.25, "burn_in": 20, "restarts": 0}


def grid(values: dict[str, Any]) -> list[Settings]:
    return [dict(zip(values, row, strict=True)) for row in itertools.product(*values.values())]


def learn(study: Any, **options: Any) -> crpgram.Fit:
    return crpgram.start(study, "participant", chains=CHAINS, **options).resume(jobs=1)


def meant(fit: crpgram.Fit, query: Words) -> Meant:
    return {tuple(text.split()): prob for text, prob in fit.predict(query).items()[:LISTED]}


def uniform(outputs: Iterable[Words], symbols: int = POOL) -> float:
    """The log likelihood if each symbol, and the end, is equally likely at every step."""
    return -sum(len(output) + 1 for output in outputs) * math.log(symbols + 1)


class Table:
    """The held-out scores of one task."""

    def __init__(self, title: str, folds: Sequence[Hashable]) -> None:
        print(f"\n{title}\n{'':44}" + "".join(f"{name:>18}" for name in LAPSES))
        self.folds = np.array([folds.index(fold) for fold in folds])
        self.totals: dict[str, list[np.ndarray]] = defaultdict(list)
        self.fitted: dict[str, str] = {}

    def add(self, name: str, candidates: Sequence[Any], logs: Any) -> np.ndarray:
        """One seed's log probabilities, by candidate, lapse model, rate and item.

        Returns those of each item under each lapse model, as chosen on the other folds.
        """
        choices = np.swapaxes(logs, 0, 1).reshape(len(LAPSES), -1, len(self.folds))
        held_out = np.empty((len(LAPSES), len(self.folds)))
        for fold, (lapse, scores) in itertools.product(set(self.folds), enumerate(choices)):
            inside = self.folds == fold
            held_out[lapse, inside] = scores[scores[:, ~inside].sum(axis=1).argmax(), inside]
        self.totals[name].append(held_out.sum(axis=1))
        candidate, rate = divmod(choices[-1].sum(axis=1).argmax(), len(RATES))
        self.fitted[name] = f"{candidates[candidate]}, and edits at {RATES[rate]}"
        return held_out

    def show(self) -> None:
        crp, fixed = (np.array(self.totals[f"Participant, {prior}"]) for prior in PRIORS)
        for name, totals in {**self.totals, "crp less fixed": crp - fixed}.items():
            cells = (with_interval(column) for column in np.transpose(totals))
            print(f"{name:44}" + "".join(f"{cell:>18}" for cell in cells), flush=True)
        print(f"Participant, crp, fitted to all: {self.fitted['Participant, crp']}")


def with_interval(values: np.ndarray) -> str:
    if len(values) == 1:
        return f"{values[0]:.1f}"
    half = t.ppf(0.975, len(values) - 1) * values.std(ddof=1) / math.sqrt(len(values))
    return f"{values.mean():.1f} ± {half:.1f}"


def few_shot(folder: Path, seeds: range) -> Points:
    episodes: list[Any] = [crpgram.read(path) for path in sorted(folder.glob("few-shot/*.txt"))]
    study, responses = episodes[0], sorted(pair for each in episodes for pair in each.queries)
    if any(set(each) != set(study) for each in episodes):
        raise SystemExit("the few-shot files must all have the same study items")
    pool = sorted({symbol for _, output in (*study, *responses) for symbol in output})
    pool += [f"unused{number}" for number in range(POOL - len(pool))]
    queries, counts = [query for query, _ in responses], Counter(responses)
    shares = [counts[pair] / queries.count(pair.input) for pair in responses]

    def chances(fit: crpgram.Fit, settings: Settings) -> np.ndarray:
        fit, parts = fit.using(NO_LAPSES | settings), []
        for query in dict.fromkeys(queries):
            given = [output for asked, output in responses if asked == query]
            parts.append(probabilities(meant(fit, query), given, POOL))
        return np.concatenate(parts, axis=-1)

    def with_all_lapses(fit: crpgram.Fit) -> tuple[list[Settings], np.ndarray]:
        literal, candidates, rows = chances(fit, {"responses.word_for_word": 1}), [], []
        for settings in grid(OF_TOKENS):
            usual = chances(fit, settings)
            candidates += [settings | {"responses.word_for_word": w} for w in WORD_FOR_WORD]
            rows += [(1 - share) * usual + share * literal for share in WORD_FOR_WORD]
        return candidates, np.log(rows)

    table = Table(f"Few-shot task: {len(responses)} responses, leaving one query out", queries)
    rules = (folder / "mini_scan.txt").read_text().partition("*GRAMMAR*")[2].strip().splitlines()
    # The file's last rule is plain juxtaposition. The study items settle the rules' ranks.
    known = {"clamp": rules[:-1], "exclusivity": 0}
    points: Points = {}
    for seed in seeds:
        oracle = learn(study, prior="fixed", symbols=pool, settings=known, seed=seed)
        right, flipped, literal = (
            chances(oracle, settings)
            for settings in ({}, {"responses.flip": 0.5}, {"responses.word_for_word": 1})
        )
        table.add("Right grammar", [{}], np.log([right]))
        biased = 0.8 * right + 0.1 * flipped + 0.1 * literal
        table.add("Right grammar, published biases", [{}], np.log([biased]))
        table.add("Right grammar, the participant's biases", *with_all_lapses(oracle))
        for prior in PRIORS:
            fitted = with_all_lapses(learn(study, prior=prior, symbols=pool, seed=seed))
            logs = table.add(f"Participant, {prior}", *fitted)[-1]
            distinct = dict(zip(responses, zip(shares, np.exp(logs), strict=True), strict=True))
            points[prior] = list(distinct.values())
    table.show()
    print(f"Uniform {uniform(output for _, output in responses):.1f}", end="; ")
    print(f"the responses as their own model {np.log(shares).sum():.1f}")
    return points


def renamed(pairs: Sequence[Pair]) -> tuple[Pair, ...]:
    """With words and colours numbered as they come, so that like answers have equal prefixes."""
    words = list(dict.fromkeys(word for query, _ in pairs for word in query))
    colours = list(dict.fromkeys(colour for _, output in pairs for colour in output))
    return tuple(
        (tuple(f"w{words.index(w)}" for w in query), tuple(f"c{colours.index(c)}" for c in output))
        for query, output in pairs
    )


def joint_logs(people: list[tuple[Pair, ...]], settings: Settings, **options: Any) -> np.ndarray:
    """Of each person's answers, each given the earlier ones; by lapse model, rate and person."""
    pool = [f"c{number}" for number in range(POOL)]
    settings = {**settings, **NO_LAPSES, "sampling": BRIEFLY, "responses.draws": 3000}

    @cache
    def fit_to(earlier: tuple[Pair, ...]) -> crpgram.Fit:
        return learn(earlier, symbols=pool, settings=settings, **options)

    @cache
    def of_last(pairs: tuple[Pair, ...]) -> np.ndarray:
        query, response = pairs[-1]
        answer = meant(fit_to(pairs[:-1]), query)
        total = sum(answer.values())  # an answer that the grammar cannot read has none
        answer = answer if total else dict.fromkeys(answer, 1.0)
        return np.log(probabilities(answer, [response], POOL))

    joints = [sum(of_last(pairs[: n + 1]) for n in range(len(pairs))) for pairs in people]
    return np.concatenate(joints, axis=-1)


def open_ended(folder: Path, seeds: range) -> Points:
    lines = (folder / "open-ended-folds.txt").read_text().splitlines()
    folds = {name: line for line in lines for name in line.partition(":")[2].split()}
    files: list[Any] = [crpgram.read(folder / "open-ended" / name) for name in folds]
    title = f"Open-ended task: {len(files)} people, in an order shuffled by the seed"
    table, candidates = Table(title, list(folds.values())), grid({"exclusivity": [4.5, 12.0]})
    for seed in seeds:
        rng = random.Random(seed)
        people = [renamed(rng.sample(list(each.queries), len(each.queries))) for each in files]
        for prior in PRIORS:
            logs = [joint_logs(people, each, prior=prior, seed=seed) for each in candidates]
            table.add(f"Participant, {prior}", candidates, logs)
    table.show()
    print(f"Uniform {uniform(output for each in files for _, output in each.queries):.1f}")
    return {}


def renamings(output: Words, unseen: list[str]) -> frozenset[Words]:
    """The output under each exchange of the colours that no study item shows.

    The files number those colours by first use, so a response stands for all of these.
    """
    exchanges = (dict(zip(unseen, order, strict=True)) for order in itertools.permutations(unseen))
    return frozenset(tuple(new.get(colour, colour) for colour in output) for new in exchanges)


def probes(folder: Path, seeds: range) -> Points:
    files: dict[str, Any] = {p.stem: crpgram.read(p) for p in sorted(folder.glob("probes/*.txt"))}
    rows = []
    for name, probe in files.items():
        unseen = sorted(set(probe.symbols).difference(*(output for _, output in probe)))
        given = Counter(renamings(output, unseen) for _, output in probe.queries)
        rows += [(name, same, count) for same, count in given.most_common()]
    names, counts = [name for name, _, _ in rows], np.array([count for _, _, count in rows])
    shares = counts / [len(files[name].queries) for name in names]

    def chances(settings: Settings, **options: Any) -> np.ndarray:
        settings = settings | {"responses.slip": 0, "sampling": BRIEFLY | {"sweeps": 800}}
        answers = {
            name: meant(learn(probe, settings=settings, **options), probe.queries[0].input)
            for name, probe in files.items()
        }
        columns = [
            probabilities(answers[name], sorted(same), len(files[name].symbols)).sum(axis=-1)
            for name, same, _ in rows
        ]
        return np.stack(columns, axis=-1)

    table = Table(f"Probes: {counts.sum()} responses, leaving one probe out", names)
    candidates, points = grid({"observation.exact_primitives": [False, True]}), {}
    for seed, prior in itertools.product(seeds, PRIORS):
        logs = np.log([chances(each, prior=prior, seed=seed) for each in candidates]) * counts
        held_out = table.add(f"Participant, {prior}", candidates, logs)[-1]
        points[prior] = list(zip(shares, np.exp(held_out / counts), strict=True))
    table.show()
    by_chance = [
        math.log(len(same)) + uniform([min(same)], len(files[name].symbols))
        for name, same, _ in rows
    ]
    print(
        f"Uniform {counts @ by_chance:.1f}\nThe commonest response, under edits in the last seed:"
    )
    for name in files:
        people, model = points["crp"][names.index(name)]
        print(f"    {name:22} people {people:4.0%}, crp {model:4.0%}")
    return points


def plot(tasks: dict[str, Points], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure((3.8 * len(tasks), 3.8), layout="constrained")
    panels = figure.subplots(1, len(tasks), squeeze=False)[0]
    for axes, (title, points) in zip(panels, tasks.items(), strict=True):
        axes.plot([0, 1], [0, 1], color="0.8", linewidth=1, zorder=0)
        for prior, marker in zip(PRIORS, "ox", strict=True):
            people, model = np.array(points[prior]).T
            label = f"{prior} prior, r = {np.corrcoef(people, model)[0, 1]:.3f}"
            axes.plot(model, people, marker, markersize=5, fillstyle="none", label=label)
        axes.set(title=f"{title}, held out", xlabel="probability", ylabel="share of people")
        axes.legend(loc="lower right", fontsize=8)
    figure.savefig(path, dpi=90)


def main() -> None:
    tasks = {"few-shot": few_shot, "open-ended": open_ended, "probes": probes}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of responses")
    parser.add_argument("--tasks", nargs="+", choices=tasks, default=list(tasks))
    parser.add_argument("--plot", type=Path, help="an image file for people against the model")
    parser.add_argument("--seed", type=int, default=0, help="the first seed")
    parser.add_argument("--seeds", type=int, default=3, help="how many")
    options = parser.parse_args()
    for task in options.tasks:
        if not (options.data / task).is_dir():
            parser.error(f"{options.data} has no folder '{task}'")
    if options.plot and set(options.tasks) == {"open-ended"}:
        parser.error("--plot needs the few-shot task or the probes")

    seeds = range(options.seed, options.seed + options.seeds)
    points = {task: tasks[task](options.data, seeds) for task in options.tasks}
    if options.plot:
        plot({task: found for task, found in points.items() if found}, options.plot)


if __name__ == "__main__":
    main()

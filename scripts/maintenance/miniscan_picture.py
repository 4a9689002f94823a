"""Draw the README's picture: MiniSCAN's study items, the learned grammar and its answers.

python scripts/maintenance/miniscan_picture.py docs/miniscan.png
"""

import sys

from matplotlib.axes import Axes
from matplotlib.figure import Figure

import crpgram

COLOURS = {"R": "#d62728", "G": "#2ca02c", "B": "#1f77b4", "Y": "#f2c200"}


def draw(axes: Axes, title: str, rows: list[tuple[str, list[str], str]], dots_at: float) -> None:
    """Each row is a text, its dots, and a figure at the right."""
    axes.set(xlim=(0, 1), ylim=(14, -1))
    axes.set_title(title, loc="left", fontweight="bold")
    axes.axis("off")
    for height, (text, symbols, figure) in enumerate(rows):
        axes.text(0, height, text, va="center", family="monospace")
        axes.text(0.96, height, figure, va="center", ha="right", color="#555555")
        places = [dots_at + 0.04 * place for place in range(len(symbols))]
        axes.scatter(places, [height] * len(places), 70, [COLOURS[symbol] for symbol in symbols])


corpus = crpgram.read("miniscan")
fit = crpgram.train(corpus)
study = [(" ".join(pair.input), list(pair.output), "") for pair in corpus]
likely = (row for row in fit.posterior.grammar()["rules"] if row["probability"] > 0.5)
rules: list[tuple[str, list[str], str]] = [
    (r["rule"], [], f"{r['probability']:.2f}") for r in likely
]
answers = fit.predict_all(pair.input for pair in corpus.for_testing())
guesses = [(one.input, one.best.split(), f"{one.prob(one.best):.2f}") for one in answers]

picture = Figure(figsize=(12, 3.8), layout="constrained")
left, middle, right = picture.subplots(1, 3, width_ratios=[4, 4.2, 5])
draw(left, "Study items", study, 0.68)
draw(middle, "Learned rules", rules, 0)
draw(right, "Answers to new instructions", guesses, 0.6)
picture.savefig(sys.argv[1], dpi=90)

"""Does a cache of function rules, learned from earlier episodes, help with a new one?

python scripts/studies/learning_to_learn.py [--episodes N]

Each episode has its own words for four colours and two functions. A training episode shows each
function four times, and a new one once. Where functions recur they come from a pool of three.
"""

import argparse
import random
import statistics
import tempfile
import warnings
from pathlib import Path

import crpgram

COLOURS = ["R", "G", "B", "Y"]


def template(rng: random.Random) -> list[int]:
    items = [0, 1, *rng.choices([0, 1], k=rng.randint(1, 4))]
    return rng.sample(items, len(items))


def write_episode(path: Path, templates: list[list[int]], shown: int, rng: random.Random) -> None:
    """An example's arguments are drawn freely, so that it may not tell them apart."""
    words = rng.sample(["dax", "lug", "wif", "zup", "fep", "kiki"], 6)

    def examples(count: int) -> str:
        lines = ""
        for function, items in zip(words[4:] * count, templates * count, strict=True):
            pair = rng.choices(range(4), k=2)
            output = " ".join(COLOURS[pair[item]] for item in items)
            lines += f"IN: {words[pair[0]]} {function} {words[pair[1]]} OUT: {output}\n"
        return lines

    primitives = "".join(f"IN: {words[i]} OUT: {colour}\n" for i, colour in enumerate(COLOURS))
    path.write_text(f"*SUPPORT*\n{primitives}{examples(shown)}*QUERY*\n{examples(5)}")


def study(recur: bool, episodes: int, folder: Path) -> None:
    rng = random.Random(0)
    pool = [template(rng) for _ in range(3)]

    def functions() -> list[list[int]]:
        return rng.sample(pool, 2) if recur else [template(rng), template(rng)]

    (folder / "earlier").mkdir()
    for number in range(20):
        write_episode(folder / "earlier" / f"{number}.txt", functions(), 4, rng)
    crpgram.train(folder / "earlier", out=folder / "run")
    gains, accuracies = [], []
    for _ in range(episodes):
        write_episode(new := folder / "new.txt", functions(), 1, rng)
        heir = crpgram.train(new, settings={"inherit": str(folder / "run")}).evaluate(new)
        fixed = crpgram.train(new, prior="fixed").evaluate(new)
        gains.append((heir.log_likelihood - fixed.log_likelihood) / heir["items"])
        accuracies.append((heir.accuracy, fixed.accuracy))
    error = statistics.stdev(gains) / episodes**0.5
    inherited, alone = map(statistics.mean, zip(*accuracies, strict=True))
    print(
        f"functions {'recur' if recur else 'are new'}: accuracy {inherited:.1%} with the cache, "
        f"{alone:.1%} with the fixed prior; "
        f"{statistics.mean(gains):+.2f} ± {error:.2f} nats a query"
    )


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--episodes", type=int, default=20, help="new episodes to test on")
options = parser.parse_args()
warnings.simplefilter("ignore", crpgram.CrpgramWarning)
for recur in (True, False):
    with tempfile.TemporaryDirectory() as folder:
        study(recur, options.episodes, Path(folder))

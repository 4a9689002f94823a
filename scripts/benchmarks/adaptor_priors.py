"""Compare the priors of the collocation grammar on a held-out tenth of Brent.

python scripts/benchmarks/adaptor_priors.py DATA [--seeds N]

DATA holds segmentation/brent.txt.gz. The last tenth of its lines is the test.
"""

import argparse
from pathlib import Path

from adaptor import BRENT

import crpgram


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.split("\n")[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--seeds", type=int, default=3)
    options = parser.parse_args()
    lines = [" ".join(words) for words in crpgram.read(options.data / BRENT, format="words")]
    split = len(lines) * 9 // 10
    result = crpgram.compare(
        lines[:split],
        "colloc",
        test=lines[split:],
        priors=["pitman-yor", "crp", "smoothed", "fixed"],
        seeds=options.seeds,
        sweeps=100,
        chains=1,
    )
    print(result)


if __name__ == "__main__":
    main()

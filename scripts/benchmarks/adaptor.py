"""Segment the public corpora with the bundled adaptor grammars, under their defaults.

python scripts/benchmarks/adaptor.py DATA [--only brent:colloc,czech:morphology] [--seeds N]
                                          [--first-seed N]

DATA holds the folders segmentation/ and morphology/. Time and memory are those of the commands
`train` and `evaluate`, on one thread.
"""

import argparse
import json
import tempfile
from pathlib import Path

from processes import CRPGRAM, run

BRENT = "segmentation/brent.txt.gz"
VOWELS = "IEAaeiouOU&6793Q(*#%R)LM~"
"""Brent's vowels and syllabic consonants."""
FILES = {  # to learn from, and to score on; the learner never sees their boundaries
    "brent": [BRENT] * 2,
    "mboshi": ["segmentation/mboshi.txt.gz"] * 2,
    "chinese": ["segmentation/chinese.txt.gz"] * 2,
    "georgian": ["morphology/georgian.words.txt.gz", "morphology/georgian.gold.tsv.gz"],
    "czech": ["morphology/czech.train.tsv.gz", "morphology/czech.test.tsv.gz"],
}
ROWS = (
    "brent:unigram,brent:colloc,brent:colloc-syllables,brent:colloc-function-words,"
    "mboshi:colloc,chinese:colloc,georgian:morphology,czech:morphology"
)


def measure(data: Path, corpus: str, model: str, seed: int, out: Path) -> str:
    train, test = (data / name for name in FILES[corpus])
    options = ["--model", model, "--seed", seed, "--jobs", 1, "--out", out]
    vowels = ["--vowels", VOWELS] * model.startswith("colloc-")
    trained = run([*CRPGRAM, "train", train, *options, *vowels])
    scored = run([*CRPGRAM, "evaluate", out, test, "--json"])
    scores = json.loads(scored.output)
    levels = [f"{x} F {100 * scores[f'{x}_f']:.1f}" for x in ("token", "boundary", "lexicon")]
    minutes = f"{trained.cpu / 60:.1f} CPU minutes to train, {scored.cpu / 60:.1f} to score"
    memory = f"{max(trained.megabytes, scored.megabytes):.0f} MB"
    warnings = "".join(f"\n  warning: {text}" for text in scores["warnings"])
    return f"{', '.join(levels)}; {minutes}, {memory}{warnings}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.split("\n")[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", default=ROWS, metavar="CORPUS:MODEL,...")
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="where to leave the runs")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        run([*CRPGRAM, "train", "nursery", "--model", "colloc", "--sweeps", 2])  # compiles
        for seed in range(options.first_seed, options.first_seed + options.seeds):
            for corpus, model in (row.split(":") for row in options.only.split(",")):
                out = Path(options.keep or temporary, f"{corpus}-{model}-{seed}")
                found = measure(options.data, corpus, model, seed, out)
                print(f"{corpus}, {model}, seed {seed}: {found}", flush=True)


if __name__ == "__main__":
    main()

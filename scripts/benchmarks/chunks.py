"""Measure the brackets that `chunks` finds in raw sentences, with default settings.

python scripts/benchmarks/chunks.py DATA [--only english,japanese] [--seeds N] [--prior PRIOR]

DATA holds the folder treebank/. The learner is given the words of a training file, and no trees.
Time and memory are those of the command `train`, on one thread.
"""

import argparse
import json
import tempfile
from pathlib import Path

from processes import CRPGRAM, run

import crpgram

FILES = {  # to learn from, and then to score on
    "english": ["train", "dev", "test"],
    "japanese": ["japanese.train", "japanese.dev"],
}


def measure(data: Path, language: str, options: list[object], folder: Path) -> None:
    train, *tests = (data / "treebank" / f"{name}.mrg.gz" for name in FILES[language])
    text, out = folder / "words.txt", folder / "run"
    text.write_text("\n".join(map(" ".join, crpgram.read(train, format="words"))), "utf-8")
    command = ["train", text, "--model", "chunks", "--jobs", 1, "--out", out, "--overwrite"]
    trained = run([*CRPGRAM, *command, *options])
    print(f"  {trained.cpu:.0f} CPU s, {trained.megabytes:.0f} MB")
    for test in tests:
        scores = json.loads(run([*CRPGRAM, "evaluate", out, test, "--json"]).output)
        blind, fair = (
            max(scores[f"{side}_branching{kind}_f1"] for side in ("left", "right"))
            for kind in ("", "_punctuation")
        )
        print(
            f"  {test.name}: F1 {100 * scores['f1']:.1f}, up to 20 words "
            f"{100 * scores['f1_up_to_20']:.1f}; branching {100 * blind:.1f}, with punctuation "
            f"{100 * fair:.1f}; {scores['log_likelihood'] / scores['items']:.1f} nats a sentence"
        )
    for warning in scores["warnings"]:
        print(f"  warning: {warning}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.split("\n")[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", default=",".join(FILES))
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--prior", default="crp")
    options = parser.parse_args()
    run([*CRPGRAM, "train", "pets", "--model", "chunks", "--sweeps", 2])  # compiles
    with tempfile.TemporaryDirectory() as temporary:
        for language in options.only.split(","):
            for seed in range(options.seeds):
                print(f"{language}, seed {seed}:", flush=True)
                chosen = ["--seed", seed, "--prior", options.prior]
                measure(options.data, language, chosen, Path(temporary))


if __name__ == "__main__":
    main()

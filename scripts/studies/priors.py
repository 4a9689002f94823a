"""Show where the CRP beats its rivals, where they tie, and where it loses.

python scripts/studies/priors.py [--only NAME,NAME] [--treebank FOLDER]

FOLDER holds train.mrg.gz and dev.mrg.gz, in Penn format.
"""

import argparse
from pathlib import Path
from typing import Any

import crpgram

SEEDS = 3


def studies(treebank: Path | None, trees: int) -> dict[str, dict[str, Any]]:
    """The arguments of `compare` for each study."""
    # Every word has a colour of its own, which is just what a cache of meanings bets against.
    colours = [f"C{number}" for number in range(40)]
    pairs = [(f"w{number}", colour) for number, colour in enumerate(colours)]
    instructions = {"priors": ["crp", "fixed", "smoothed"]}
    found: dict[str, dict[str, Any]] = {
        "two-senses": {"corpus": "two-senses", **instructions},
        "miniscan": {"corpus": "miniscan", **instructions},
        "scan-length": {"corpus": "scan-length", **instructions},
        "no-recurrence": {"corpus": pairs[:30], "test": pairs[30:], "symbols": colours},
        "errands": {"corpus": "errands", "test": "errands-test"},
        "nursery": {"corpus": "nursery", "test": "nursery-test", "model": "segmenter"},
    }
    found["no-recurrence"] |= instructions
    if treebank:
        train, dev = (crpgram.read(treebank / f"{n}.mrg.gz") for n in ("train", "dev"))
        found["treebank"] = {
            "corpus": train.select(range(trees)),
            "test": dev.select(range(0, len(dev), 2)),
            "priors": ["crp", "pitman-yor", "fixed", "smoothed"],
            "chains": 2,
        }
    return found


def show_evidence() -> None:
    crp, fixed = (crpgram.evidence("miniscan", prior=p, jobs=1) for p in ("crp", "fixed"))
    for name, found in (("crp", crp), ("fixed", fixed)):
        print(f"{name}: {found}, {found.steps} steps, worth {found.effective_draws:.0f} draws")
        print(*found.warnings)
    error = (crp.standard_error**2 + fixed.standard_error**2) ** 0.5
    print(f"log Bayes factor {crp.log_evidence - fixed.log_evidence:+.2f} ± {error:.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--treebank", type=Path)
    parser.add_argument("--trees", type=int, default=1000, help="training trees to use")
    parser.add_argument("--only", help="some of the studies, or 'evidence'")
    options = parser.parse_args()
    known = studies(options.treebank, options.trees)
    for name in options.only.split(",") if options.only else [*known, "evidence"]:
        print(f"\n== {name}", flush=True)
        if name == "evidence":
            show_evidence()
        else:
            print(crpgram.compare(**known[name], seeds=SEEDS, jobs=1), flush=True)


if __name__ == "__main__":
    main()

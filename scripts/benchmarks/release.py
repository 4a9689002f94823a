"""Time this version beside a release, in one run, as whole processes.

RELEASE is a checkout of the release, whose dependencies must be installed too. With --data, the
other families are timed as well, for a fixed number of sweeps.
"""

import argparse
import compileall
import json
import shutil
import statistics
import sys
import tempfile
from pathlib import Path

from processes import Finished, run

HERE = Path(__file__).resolve().parents[2]
SHORT = "--chains 2 --sweeps"
OTHERS = {
    "M1": "lake2019/stage4 --model m1",
    "M2": "lake2019/exclusivity2 --model m2",
    "terms, GeoQuery": f"DATA/geoquery/standard.train.tsv.gz {SHORT} 20",
    "colloc, Brent": f"DATA/segmentation/brent.txt.gz --model colloc {SHORT} 20",
    "tsg, the treebank": f"DATA/treebank/train.mrg.gz {SHORT} 10",
    "hmm, the treebank": f"DATA/treebank/train.mrg.gz --model hmm {SHORT} 100",
    "word-classes, the treebank": f"DATA/treebank/train.mrg.gz --model word-classes {SHORT} 10",
    "pcfg, errands": "errands --model pcfg",
}


def crpgram(version: Path, cache: Path, *words: object) -> Finished:
    command = [sys.executable, "-P", "-m", "crpgram", *words]
    return run(command, PYTHONPATH=str(version), NUMBA_CACHE_DIR=str(cache))


def row(name: str, old: float, new: float, remark: str = "") -> None:
    print(f"{name:44} {old:7.2f} {new:7.2f} {new / old:6.2f}  {remark}".rstrip(), flush=True)


def warm(name: str, versions: list[Path], cache: Path, job: list[str], seeds: int) -> None:
    """The versions take turns, so that a busy machine slows both."""
    runs = [
        [crpgram(version, cache, "train", *job, "--seed", seed, "--json") for version in versions]
        for seed in range(seeds)
    ]
    old, new = (statistics.median(done.cpu for done in own) for own in zip(*runs, strict=True))
    warned = [sum(bool(json.loads(pair[n].output)["warnings"]) for pair in runs) for n in (0, 1)]
    row(f"{name}, CPU s", old, new, f"runs with warnings: {warned[0]}, {warned[1]}" * any(warned))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("release", type=Path, metavar="RELEASE")
    parser.add_argument("--data", type=Path, metavar="DATA")
    options = parser.parse_args()
    versions = [options.release.resolve(), HERE]
    for version in versions:  # as installing does
        compileall.compile_dir(version / "crpgram", quiet=1)
    print(f"{'':44} release     now  ratio")
    with tempfile.TemporaryDirectory() as folder:
        cache, copy = Path(folder, "cache"), Path(folder, "copy")
        old, new = (crpgram(version, cache, "train", "miniscan") for version in versions)
        row("MiniSCAN with nothing compiled, wall s", old.wall, new.wall)
        row("MiniSCAN with nothing compiled, CPU s", old.cpu, new.cpu)
        warm("MiniSCAN", versions, cache, ["miniscan"], 7)
        warm("SCAN's length split", versions, cache, ["scan-length.train"], 5)

        for part in ("crpgram", "models", "corpora"):
            shutil.copytree(HERE / part, copy / part, copy_function=shutil.copy)
        before = set(cache.rglob("*"))
        crpgram(copy, cache, "train", "miniscan")
        print(f"A second installation compiled {len(set(cache.rglob('*')) - before)} files.")

        for name, text in OTHERS.items() if options.data else ():
            job = [word.replace("DATA", str(options.data)) for word in text.split()]
            for version in versions:  # compiles
                crpgram(version, cache, "train", *job, "--sweeps", 9)
            warm(name, versions, cache, job, 3)


if __name__ == "__main__":
    main()

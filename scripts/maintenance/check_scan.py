"""Check that the generated SCAN holds the same pairs as the published files.

Usage: python scripts/maintenance/check_scan.py DATA_FOLDER

The folder holds SPLIT.train.txt.gz and SPLIT.test.txt.gz for the splits simple, length, add-jump
and around-right of github.com/brendenlake/SCAN.
"""

import argparse
import sys
from pathlib import Path

from crpgram.corpus.reading import read


def main() -> int:
    parser = argparse.ArgumentParser(description="Compare generated and published SCAN.")
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    # The published simple split is random, so only the union of its parts can be compared.
    files = {"scan": ["simple.train", "simple.test"]}
    for split in ("length", "add-jump", "around-right"):
        files |= {f"scan-{split}.{part}": [f"{split}.{part}"] for part in ("train", "test")}
    differences = 0
    for name, stems in files.items():
        generated = read(name)
        published = [pair for stem in stems for pair in read(folder / f"{stem}.txt.gz")]
        differing = len(set(generated) ^ set(published))
        print(f"{name:24} {len(generated):6} generated {len(published):6} published", end=" ")
        print(f"{differing} differ")
        differences += differing
    return 1 if differences else 0


if __name__ == "__main__":
    sys.exit(main())

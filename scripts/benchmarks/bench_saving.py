"""What saving a run costs, in CPU time and on disk.

python scripts/benchmarks/bench_saving.py CORPUS [--model NAME] [--sweeps N]
"""

import argparse
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import crpgram


def cpu_seconds(work: Callable[[], object]) -> float:
    started = time.process_time()
    work()
    return time.process_time() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus")
    parser.add_argument("--model")
    parser.add_argument("--sweeps", type=int)
    options = parser.parse_args()
    corpus = crpgram.read(options.corpus)
    next(crpgram.start(corpus, options.model, chains=1).sweeps())  # loads the compiled code
    fit = crpgram.start(corpus, options.model, sweeps=options.sweeps)
    with tempfile.TemporaryDirectory() as folder:
        print(f"first save: {cpu_seconds(lambda: fit.save(folder)):.2f} CPU s")
        print(f"sampling, with checkpoints: {cpu_seconds(fit.resume):.2f} CPU s")
        print(f"last checkpoint: {cpu_seconds(lambda: fit.save(folder)):.2f} CPU s")
        print(f"load: {cpu_seconds(lambda: crpgram.load(folder, options.model)):.2f} CPU s")
        for file in sorted(Path(folder).iterdir()):
            print(f"{file.name}: {file.stat().st_size / 1e6:.2f} MB")


if __name__ == "__main__":
    main()

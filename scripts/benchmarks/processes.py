"""Running a command and measuring it, for the benchmarks beside this file. Unix only.

A process's peak memory is never reported as less than that of the process that started it. A
benchmark may have grown large, so a fresh copy of this small file starts each command.
"""

import json
import os
import resource
import shlex
import subprocess
import sys
import time
from collections.abc import Sequence
from typing import NamedTuple

CRPGRAM = [sys.executable, "-m", "crpgram"]


class Finished(NamedTuple):
    output: str
    cpu: float
    wall: float
    megabytes: float


def run(command: Sequence[object], stdin: str = os.devnull, **environment: str) -> Finished:
    words = list(map(str, command))
    with open(stdin) as given:
        done = subprocess.run(
            [sys.executable, __file__, *words],
            stdin=given,
            capture_output=True,
            text=True,
            env=os.environ | environment,
        )
    if done.returncode:
        sys.exit(f"{shlex.join(words)} failed:\n{done.stderr}")
    return Finished(*json.loads(done.stdout))


def _measure(words: list[str]) -> Finished:
    started = time.perf_counter()
    done = subprocess.run(words, stdout=subprocess.PIPE, text=True)
    wall, usage = time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN)
    if done.returncode:
        sys.exit(done.returncode)
    megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return Finished(done.stdout, usage.ru_utime + usage.ru_stime, wall, megabytes)


if __name__ == "__main__":
    print(json.dumps(_measure(sys.argv[1:])))

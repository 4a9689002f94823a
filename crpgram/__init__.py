"""Bayesian grammar induction with Chinese Restaurant Process caches.

The names in `__all__`, and the module `crpgram.checks`, are the public interface.
"""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING, Any

from crpgram._version import __version__
from crpgram.errors import CrpgramWarning, InputError

if TYPE_CHECKING:
    from crpgram.corpus.reading import read
    from crpgram.drawing import grammars
    from crpgram.experiments.comparison import compare, evidence
    from crpgram.experiments.grid import sweep
    from crpgram.families.python.moves import redraw
    from crpgram.fit import Fit
    from crpgram.inference.posterior import Answer
    from crpgram.kit.crp.restaurant import Restaurant
    from crpgram.report.pages import figures, write_report
    from crpgram.training import load, start, train

__all__ = [
    "Answer",
    "CrpgramWarning",
    "Fit",
    "InputError",
    "Restaurant",
    "__version__",
    "compare",
    "evidence",
    "figures",
    "grammars",
    "load",
    "read",
    "redraw",
    "start",
    "sweep",
    "train",
    "write_report",
]

# Imported on first use, so that `crpgram --help` does not wait for NumPy and Numba.
_HOMES = {
    "Answer": "inference.posterior",
    "Fit": "fit",
    "Restaurant": "kit.crp.restaurant",
    "compare": "experiments.comparison",
    "evidence": "experiments.comparison",
    "figures": "report.pages",
    "grammars": "drawing",
    "load": "training",
    "read": "corpus.reading",
    "redraw": "families.python.moves",
    "start": "training",
    "sweep": "experiments.grid",
    "train": "training",
    "write_report": "report.pages",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'crpgram' has no attribute '{name}'")
    return getattr(importlib.import_module(f"crpgram.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__

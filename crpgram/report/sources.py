"""Opening what `crpgram report` is given."""

from __future__ import annotations

import json
from pathlib import Path

from crpgram import catalog
from crpgram.corpus.decoding import read_text
from crpgram.errors import InputError
from crpgram.experiments.results import Comparison
from crpgram.experiments.sheet import read_sheet
from crpgram.report.pages import Result
from crpgram.training import load


def open_result(
    path: Path, model: catalog.ModelSource = None, operations: str | None = None
) -> Result:
    """A run's folder, the JSON that `compare` printed, or the CSV that `sweep` wrote."""
    if not path.is_file():
        return load(path, model, operations=operations)
    text = read_text(path)
    if not text.lstrip().startswith("{"):
        if grid := read_sheet(path):
            return grid
        raise InputError("this grid has no finished cell yet", str(path))
    try:
        comparison = Comparison(json.loads(text))
        str(comparison)  # reads every part that the page will
    except json.JSONDecodeError as error:
        raise InputError(f"bad JSON: {error.msg}", str(path), error.lineno) from None
    except (LookupError, TypeError, ValueError, AttributeError, StopIteration, ZeroDivisionError):
        raise InputError("this is not what 'crpgram compare --json' prints", str(path)) from None
    return comparison

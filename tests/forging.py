"""Saved runs with one integer changed, as somebody who can work out the checksums might send."""

import copy
import warnings
from dataclasses import replace

import numpy as np

import crpgram
from crpgram.fit import Fit
from crpgram.runs.storage import Folder


def integers(value, path):
    """(name, holder, key) of each integer and each array of integers, a field at a time."""
    if isinstance(value, np.ndarray) and value.dtype.names:
        parts = [(name, value[name]) for name in value.dtype.names]
    elif isinstance(value, dict | list):
        parts = value.items() if isinstance(value, dict) else enumerate(value)
    else:
        return
    for key, part in parts:
        name = f"{path}.{key}" if isinstance(key, str) or len(value) < 5 else path
        if isinstance(part, tuple):
            value[key] = part = list(part)
        if type(part) is int or (isinstance(part, np.ndarray) and part.dtype.kind in "iu"):
            if np.size(part):
                yield name, value, key
        else:
            yield from integers(part, name)


def places(prepared, checkpoint):
    chain = checkpoint["chains"][0]
    if "average" in checkpoint:
        checkpoint["average"] = list(checkpoint["average"])
        yield from integers(checkpoint["average"][1], "average")
    yield from integers(prepared, "prepared")
    yield from integers(chain["state"], "state")
    yield from integers(chain["samples"][-1:], "sample")


def accepted_forgeries(folder, text, seed=0):
    """The names of the places where a far-fetched integer is not refused on loading.

    Those must be counts and the like, which lead nowhere: each such run answers and resumes.
    """
    saved, rng, accepted = Folder.open(folder), np.random.default_rng(seed), set()
    whole = saved.header.prepared, saved.checkpoint
    names = [name for name, _, _ in places(*copy.deepcopy(whole))]
    for index in [names.index(name) for name in dict.fromkeys(names)]:
        for sign in (1, -1):
            prepared, checkpoint = copy.deepcopy(whole)
            name, holder, key = list(places(prepared, checkpoint))[index]
            if type(holder[key]) is int:
                holder[key] = sign * 2**30
            else:
                limits, spot = np.iinfo(holder[key].dtype), rng.integers(holder[key].size)
                holder[key].flat[spot] = np.clip(sign * 2**30, limits.min, limits.max)
            try:
                fit = Fit(replace(saved.header, prepared=prepared), checkpoint=checkpoint)
            except crpgram.InputError as error:
                assert "damaged" in str(error)
                continue
            accepted.add(name)
            with warnings.catch_warnings(action="ignore"):
                fit.predict(text)
                fit.resume(fit.settings["sampling"]["sweeps"] + 1)
    return accepted

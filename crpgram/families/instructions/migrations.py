"""The instruction family's part of a saved run, and its migrations.

A state is `Chain.dump`'s dictionary of arrays, and a sample is the three arrays of a `Sample`.
Records are read back field by field, so a kernel's record may gain a field that starts at 0.

Format 1 had rules of two slots, with one list of items, in which -1 stood for the left argument
and -2 for the right one. Its runs keep the model that they were trained under: no extras.
"""

from __future__ import annotations

import numpy as np

from crpgram.inference.model import Migration, Plain
from crpgram.inference.settings import Settings, merge
from crpgram.kit.compiled.arrays import recast
from crpgram.kit.compiled.jit import Records, record
from crpgram.kit.crp.seating import gather_seating

RULE_2 = record(
    **dict.fromkeys(("seed", "closer"), np.int32),
    **dict.fromkeys(("cache", "cases"), np.int16),
    **dict.fromkeys(
        ("left", "inner", "right", "groups_right", "rank", "word_class", "head"), np.int8
    ),
    lengths=(np.int8, 10),
    items=(np.int16, 72),
)
TABLE_2 = record(
    **dict.fromkeys(("word", "dish", "own_dish", "class_dish", "next", "old_rank"), np.int32)
)
OWN_2, MOVES_3 = -25, 28


def _settings_from_1(settings: Settings) -> Settings:
    return merge(settings, {"extras.use": "never", "base.largest_number": 0})


def _rules_from_1(old: Records) -> Records:
    new, template = recast(old, RULE_2), old["template"].copy()
    template[(template == -2) & (old["left"] == 0)[:, None]] = -1
    is_primitive = (old["left"] == 0) & (old["right"] == 0)
    new["lengths"][:, 0] = np.where(is_primitive, 1, old["length"])
    new["lengths"][:, 1] = old["length"] * is_primitive
    new["items"][~is_primitive, :24] = template[~is_primitive]
    new["items"][is_primitive, 24:48], new["items"][is_primitive, 0] = template[is_primitive], OWN_2
    return new


def _state_from_1(state: Plain) -> Plain:
    tables = recast(state["tables"], TABLE_2)
    tables["own_dish"] = tables["class_dish"] = -1
    rules = {name: _rules_from_1(state[name]) for name in ("rules", "menu")}
    return gather_seating(state) | rules | {"tables": tables}


def _sample_from_1(sample: Plain) -> Plain:
    return _rules_from_1(sample[0]), *sample[1:]


def _settings_from_2(settings: Settings) -> Settings:
    """Extras were left out of a base with keywords, no constants or only short templates."""
    base = settings["base"]
    if settings["extras"]["use"] != "auto":
        return settings
    is_cut_down = base["keywords"] or not base["constant"] or not any(base["template_lengths"][5:])
    return merge(settings, {"extras.use": "never" if is_cut_down else "always"})


def _state_from_2(state: Plain) -> Plain:
    """There are more moves to count."""
    old = state["control"]
    counts = dict.fromkeys(("accepted", "proposed"), (np.int64, MOVES_3))
    new = np.zeros((), record(**{name: old.dtype[name] for name in old.dtype.names} | counts))
    for name in old.dtype.names:
        value = old[name]
        new[name] = np.pad(value, (0, MOVES_3 - len(value))) if name in counts else value
    return state | {"control": new}


MIGRATIONS = {
    1: Migration(_settings_from_1, _state_from_1, _sample_from_1),
    2: Migration(_settings_from_2, _state_from_2),
}

"""The later parts of a page about one run: derivations, diagnostics and settings."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from typing import Any

from crpgram.display import tags
from crpgram.display.summaries import what_ran
from crpgram.display.tags import Html, faint, section, table, tag
from crpgram.display.trees import as_html
from crpgram.errors import InputError
from crpgram.fit import Fit
from crpgram.inference.agreement import example_inputs

MOST_INPUTS = 12
MOST_DERIVATIONS = 4
LONGEST_SETTING = 200


def derivations(fit: Fit) -> Html:
    """How the answers to some of the longer queries or training items come about."""
    longest = sorted(example_inputs(fit.corpus, MOST_INPUTS), key=len)[-MOST_DERIVATIONS:]
    try:
        drawn = [
            tags.join([faint(" ".join(w)), as_html(fit.posterior.derivation(w))]) for w in longest
        ]
    except InputError:  # a model need not predict at all, as the page has said
        return Html()
    return section("Derivations", *drawn)


def diagnostics(fit: Fit) -> Html:
    summary = fit.summary()
    mixing = [[name, summary["rhat"][name], ess] for name, ess in summary["ess"].items() if ess]
    rates = [[move, rate] for move, rate in summary["acceptance"].items()]
    figures = [
        table([["trace", "R-hat", "effective sample size"], *mixing]) if mixing else "",
        tag("p") if mixing and rates else "",
        table([["move", "share accepted"], *rates]) if rates else "",
    ]
    notes = [tag("p", f"Note: {note}.") for note in summary["notes"]]
    return section(
        "Diagnostics",
        *(tag("p", line) for line in what_ran(summary)),
        tags.folded("The sampler's figures", *notes, *figures) if notes or any(figures) else "",
    )


def settings(fit: Fit) -> Html:
    rows = table([["setting", "value"], *_flattened(fit.settings)])
    return section("Settings", tags.folded("Every setting, defaults included", rows))


def _flattened(settings: Mapping[str, Any], prefix: str = "") -> Iterator[list[str]]:
    for name, value in settings.items():
        if isinstance(value, Mapping) and 0 < len(value) <= 50:  # more is data, not settings
            yield from _flattened(value, f"{prefix}{name}.")
        else:
            text = json.dumps(value, ensure_ascii=False, default=str)
            yield [prefix + name, text[:LONGEST_SETTING] + "..." * (len(text) > LONGEST_SETTING)]

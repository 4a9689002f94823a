"""Outputs as coloured dots, as the experiments showed them to people."""

from __future__ import annotations

import re
from collections.abc import Iterable

from crpgram.display.tags import Html, join, tag

NAMED = {
    "red": "#e02b2b",
    "blue": "#2468d6",
    "green": "#2ca049",
    "yellow": "#f5d312",
    "purple": "#8e44ad",
    "pink": "#f58fc2",
    "orange": "#f28c1b",
    "brown": "#8b5a2b",
    "cyan": "#22c3d6",
    "magenta": "#d62cc3",
    "black": "#000000",
    "white": "#ffffff",
    "grey": "#909090",
    "gray": "#909090",
}
INITIALS = {"r": "red", "b": "blue", "g": "green", "y": "yellow", "p": "purple", "o": "orange"}


def palette(symbols: Iterable[str]) -> dict[str, str]:
    """The colour of each symbol, if every one has a colour. Beside L, R is not red."""
    colours = {}
    for symbol in symbols:
        name = symbol.lower()
        if code := re.search(r"#[0-9a-f]{6}(?![0-9a-f])", name):
            colours[symbol] = code[0]
        elif (name := INITIALS.get(name, name)) in NAMED:
            colours[symbol] = NAMED[name]
        else:
            return {}
    return colours


def draw(output: str, colours: dict[str, str]) -> Html:
    """An output as dots that name their symbols, or as text if it is not all colours."""
    symbols = output.split()
    if not symbols:
        return tag("span", "(nothing)", class_="faint")
    if not set(symbols) <= set(colours):
        return join([output])
    dots = (tag("span", class_="dot", style=f"background: {colours[s]}", title=s) for s in symbols)
    return tag("span", *dots, role="img", **{"aria-label": output})

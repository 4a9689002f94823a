"""HTML in which all text is escaped unless this module made it."""

from __future__ import annotations

import html
import math
from collections.abc import Iterable, Sequence

from crpgram.output.disk import PAGE

STYLE = """
.crpgram { font: 15px/1.5 system-ui, sans-serif; }
.crpgram h1 { font-size: 1.5em; overflow-wrap: anywhere; }
.crpgram h2 { font-size: 1.15em; margin: 1.8em 0 .5em; }
.crpgram table { border-collapse: collapse; font-variant-numeric: tabular-nums; }
.crpgram th, .crpgram td { padding: .25em 1.2em .25em 0; text-align: left; vertical-align: top; }
.crpgram th { border-bottom: 2px solid #8886; }
.crpgram td { border-bottom: 1px solid #8883; }
.crpgram .number { text-align: right; white-space: nowrap; }
.crpgram mark { background: #e69f0055; color: inherit; }
.crpgram .tree { width: max-content; margin: .3em 0 1.5em; font-size: 13px; line-height: 1.3; }
.crpgram .tree ul { display: flex; justify-content: center; margin: 0; padding: 0; }
.crpgram .tree li { list-style: none; position: relative; text-align: center; padding: 0 .35em; }
.crpgram .tree .faint { padding: 0 .6em; }
.crpgram .tree li ul, .crpgram .tree li li { position: relative; padding-top: 9px; }
.crpgram .tree li ul::before, .crpgram .tree li li::after { content: ""; position: absolute;
  top: 0; left: 50%; height: 9px; border-left: 1px solid #888; }
.crpgram .tree li li::before { content: ""; position: absolute; top: 0; left: 0; right: 0;
  border-top: 1px solid #888; }
.crpgram .tree li li:first-child::before { left: 50%; }
.crpgram .tree li li:last-child::before { right: 50%; }
.crpgram pre { background: #8881; padding: .7em 1em; font-size: 13px; line-height: 1.25; }
.crpgram pre, .crpgram .wide { overflow: auto; }
.crpgram .long { max-height: 44em; }
.crpgram img { max-width: 100%; }
.crpgram summary { cursor: pointer; }
.crpgram .warning, .crpgram .verdict { border-left: 4px solid; padding: .4em .8em; }
.crpgram .warning { border-color: #d55e00; background: #d55e0018; }
.crpgram .verdict { border-color: #0072b2; background: #0072b218; }
.crpgram .faint { opacity: .65; font-size: .9em; }
.crpgram .dot { display: inline-block; width: 1em; height: 1em; margin-right: .2em;
  border: 1px solid #0004; border-radius: 50%; vertical-align: -.2em; print-color-adjust: exact; }
"""


class Html(str):
    """Text that is safe to put in a page as it is."""


def join(parts: Iterable[object]) -> Html:
    return Html("".join(p if isinstance(p, Html) else html.escape(str(p)) for p in parts))


def tag(name: str, *children: object, **attributes: str) -> Html:
    """An element. Write `class_` for `class`."""
    pairs = "".join(f' {key.rstrip("_")}="{html.escape(v)}"' for key, v in attributes.items())
    return Html(f"<{name}{pairs}>" + ("" if name == "img" else f"{join(children)}</{name}>"))


def table(rows: Sequence[Sequence[object]]) -> Html:
    """A table whose first row is its header."""
    numeric = {at for row in rows[1:] for at, x in enumerate(row) if isinstance(x, int | float)}
    styles = ({"class_": "number"} if at in numeric else {} for at in range(len(rows[0])))
    header = tag("tr", *(tag("th", x, **own) for x, own in zip(rows[0], styles, strict=True)))
    body = (tag("tr", *map(_cell, row)) for row in rows[1:])
    return tag("div", tag("table", header, *body), class_="wide long" if len(rows) > 40 else "wide")


def section(title: str, *parts: object) -> Html:
    """A heading with its parts, or nothing if there are none."""
    return tag("section", tag("h2", title), *parts) if any(parts) else Html()


def folded(title: str, *parts: object) -> Html:
    return tag("details", tag("summary", title), *parts)


def warnings(messages: Iterable[str]) -> Html:
    return join(tag("p", f"Warning: {message}.", class_="warning") for message in messages)


def fragment(*parts: object) -> Html:
    """Content with its style, for a notebook or a page."""
    return tag("div", tag("style", Html(STYLE)), *parts, class_="crpgram")


def document(title: str, *parts: object) -> str:
    """A page that needs no other file, and that may neither run nor fetch anything."""
    return (
        f"{PAGE}{tag('title', title)}</head>\n"
        '<body style="max-width: 60em; margin: 2em auto; padding: 0 1em; color: #1c1c1c">\n'
        f"{fragment(tag('h1', title), *parts)}\n</body></html>\n"
    )


def number(value: float) -> str:
    """The one format of a page: three decimals, but none for counts or from a thousand up."""
    if math.isnan(value):
        return ""
    return f"{value:,.0f}" if isinstance(value, int) or abs(value) >= 1000 else f"{value:.3f}"


def _cell(value: object) -> Html:
    if isinstance(value, int | float) and not isinstance(value, bool):
        return tag("td", number(value), class_="number")
    return tag("td", "" if value is None else value)


def faint(text: str) -> Html:
    return tag("p", text, class_="faint")

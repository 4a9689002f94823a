"""How the names of heads resemble words: for the base, and to let new names pass through."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from crpgram.corpus.kinds import Words
from crpgram.families.terms.notation.names import PARTS, form_of, parts_of
from crpgram.families.terms.notation.term import Term

STEM = 4
"""Words that start with the same few letters count as sharing a stem."""
RARE_STYLE = 0.1
"""A way to write names is not tried if it is rarer than this, beside the commonest."""


def stem_of(word: str) -> str:
    return word.casefold()[:STEM]


def find_names(sentences: Iterable[Words], terms: Iterable[Term]) -> set[str]:
    """The heads that are spelt out in every sentence whose term has them."""
    spelt, unspelt = set[str](), set[str]()
    for words, term in zip(sentences, terms, strict=True):
        forms = set(map(form_of, words))
        for head in {node.head for node in term.walk()} - unspelt:
            is_spelt = not forms.isdisjoint(map(form_of, parts_of(head)))
            (spelt if is_spelt else unspelt).add(head)
    return spelt - unspelt


class Style(NamedTuple):
    """A way to make a name from words, as `'new_york'` is made from `New York`."""

    opening: str = ""
    joint: str = ""
    """Between the words. A style without one is for single words."""
    closing: str = ""
    case: str = "same"

    def name(self, words: Sequence[str]) -> str:
        text = self.joint.join(words)
        cased = {"same": text, "lower": text.lower(), "upper": text.upper()}[self.case]
        return self.opening + cased + self.closing


def find_styles(examples: Mapping[str, Iterable[Words]]) -> dict[Style, float]:
    """The share of heads that each common style accounts for, given some sentences with each."""
    counts = Counter(
        style
        for head, sentences in examples.items()
        if (style := next(filter(None, (_style(head, words) for words in sentences)), None))
    )
    if changed := [style.case for style in counts.elements() if style.case != "same"]:
        # A word that is in the names' case already does not show whether case is changed.
        case = Counter(changed).most_common(1)[0][0]
        if all(head == getattr(head, case)() for head in examples):
            counts = Counter(style._replace(case=case) for style in counts.elements())
    styles: dict[Style, float] = {}
    for is_long in (False, True):
        alike = {style: count for style, count in counts.items() if bool(style.joint) == is_long}
        least = RARE_STYLE * max(alike.values(), default=0)
        styles |= {style: count / len(examples) for style, count in alike.items() if count > least}
    return styles


def _style(head: str, sentence: Words) -> Style | None:
    """The style that makes the head from the longest stretch of the sentence, if any does."""
    folded = head.lower()
    inside = [word.lower() in folded for word in sentence]
    for length in range(PARTS, 0, -1):
        for start in range(len(sentence) - length + 1):
            if not all(inside[start : start + length]):
                continue
            words = sentence[start : start + length]
            for joint in " _-" if length > 1 else [""]:
                for case in ("same", "lower", "upper"):
                    opening, found, closing = head.partition(Style("", joint, "", case).name(words))
                    if found and not (opening[-1:].isalnum() or closing[:1].isalnum()):
                        return Style(opening, joint, closing, case)
    return None

"""The kinds of corpus. Each is an immutable sequence of items."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Generic, NamedTuple, Self, TypeVar

from crpgram.corpus.broken import listed, warn_of_skipped
from crpgram.errors import InputError

Item = TypeVar("Item")
Words = tuple[str, ...]


class Pair(NamedTuple):
    """An instruction and what it means."""

    input: Words
    output: Words


class Situated(Words):
    """The words of an input, with the `world` in which they are said, as JSON text."""

    world: str

    def __new__(cls, words: Iterable[str], world: str = "null") -> Self:
        new = super().__new__(cls, words)
        new.world = world
        return new

    def __eq__(self, other: object) -> bool:
        return super().__eq__(other) is True and self.world == getattr(other, "world", None)

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        return hash((tuple(self), self.world))


class Node(NamedTuple):
    """A tree. A child is a tree or a word."""

    label: str
    children: tuple[Node | str, ...]


class Tagged(NamedTuple):
    """A sentence with one tag for each word."""

    words: Words
    tags: Words


@dataclass(frozen=True, repr=False)
class Corpus(Generic[Item]):
    """Items to learn from or to test on, and the name of the file they came from.

    Each field that `beside` names has one entry for each item, or is empty.
    """

    kind: ClassVar[str]
    beside: ClassVar[Words] = ("lines", "origins", "parts")
    items: tuple[Item, ...]
    source: str = field(default="", compare=False)
    files: dict[str, str] = field(default_factory=dict, compare=False, kw_only=True)
    """Each file or folder that was read, as the user named it, with its checksum at the time."""
    options: dict[str, Any] = field(default_factory=dict, compare=False, kw_only=True)
    """The `format`, `columns`, `encoding` and `skip_broken` that `read` was given."""
    lines: tuple[int, ...] = field(default=(), compare=False, kw_only=True)
    """The line at which each item starts. A saved run does not keep them."""
    origins: Words = field(default=(), compare=False, kw_only=True)
    """Each item's file, where the source is a folder."""
    parts: Words = field(default=(), compare=False, kw_only=True)
    """Each item's part, such as "train" or "test", where there are several and none was chosen."""
    skipped: int = field(default=0, compare=False, kw_only=True)
    """Broken items that were left out on request."""

    def __post_init__(self) -> None:
        for name in self.beside:  # after `replace(corpus, items=...)` they describe other items
            if len(getattr(self, name)) != len(self.items):
                object.__setattr__(self, name, ())

    def __len__(self) -> int:
        return len(self.items)

    def __iter__(self) -> Iterator[Item]:
        return iter(self.items)

    def __repr__(self) -> str:
        return f"<{self.kind} corpus {self.source!r}: {len(self)} items>"

    def select(self, indices: Iterable[int]) -> Self:
        """The corpus of the items at these positions."""
        chosen = list(indices)
        kept: dict[str, Any] = {
            name: tuple(entries[index] for index in chosen)
            for name in ("items", *self.beside)
            if (entries := getattr(self, name))
        }
        return replace(self, **kept)

    def error(self, index: int, cause: str) -> InputError:
        """The error to raise about an item: with its file and line, or else with its number."""
        source = self.origins[index] if self.origins else self.source
        if self.lines:
            return InputError(cause, source, self.lines[index])
        return InputError(f"item {index + 1}: {cause}", self.source)

    def without(self, broken: dict[int, str]) -> Self:
        """Refuse the items at these positions, each for its cause, or skip them if so asked."""
        if not broken:
            return self
        faults = [self.error(index, broken[index]) for index in sorted(broken)]
        if not self.options.get("skip_broken") or len(broken) == len(self):
            advice = "; the 'skip_broken' option leaves out such items" * (len(broken) < len(self))
            if not faults[1:]:
                raise InputError(faults[0].cause + advice, faults[0].source, faults[0].line)
            cause = f"{len(faults):,} items are broken: {listed(faults, self.source)}"
            raise InputError(cause + advice, self.source)
        warn_of_skipped(faults, self.source)
        kept = Corpus.select(self, (index for index in range(len(self)) if index not in broken))
        return replace(kept, skipped=self.skipped + len(broken))

    def require_one_part(self) -> None:
        """Refuse a corpus that holds both training and test items, or other such parts."""
        if len(sizes := Counter(self.parts)) > 1:
            named = ", ".join(f"{part} ({size:,})" for part, size in sizes.most_common(10))
            example = next((part for part in sizes if "train" in part), self.parts[0])
            cause = (
                f"the corpus has {len(sizes):,} parts, which must not be mixed: {named}; "
                f"choose one with the 'split' option, as in --split {example}"
            )
            raise InputError(cause, self.source)

    def for_testing(self) -> Self:
        """The part that `evaluate` scores."""
        return self


@dataclass(frozen=True, repr=False)
class Instructions(Corpus[Pair]):
    """Instruction pairs. An episode also has queries, which nothing learns from."""

    kind: ClassVar[str] = "instructions"
    beside: ClassVar[Words] = (*Corpus.beside, "categories")
    queries: tuple[Pair, ...] | None = None
    symbols: Words = ()
    """Output symbols that are declared, whether or not an item shows them."""
    categories: Words = field(default=(), compare=False, kw_only=True)
    """Each item's cell in the `category` column, which may be blank."""
    query_lines: tuple[int, ...] = field(default=(), compare=False, kw_only=True)

    def select(self, indices: Iterable[int]) -> Self:
        return replace(super().select(indices), queries=None)

    def for_testing(self) -> Self:
        if self.queries is None:
            return self
        return replace(
            self, items=self.queries, lines=self.query_lines, categories=(), queries=None
        )

    def declaring(self, symbols: Words) -> Self:
        """This corpus with more declared symbols."""
        return replace(self, symbols=tuple(dict.fromkeys(self.symbols + symbols)))


@dataclass(frozen=True, repr=False)
class Episodes(Corpus[Instructions]):
    """Several languages. Each item is one episode, with its own queries, symbols and source."""

    kind: ClassVar[str] = "episodes"

    def for_testing(self) -> Self:
        return replace(self, items=tuple(episode.for_testing() for episode in self))

    def declaring(self, symbols: Words) -> Self:
        """This corpus with more declared symbols in every episode."""
        return replace(self, items=tuple(episode.declaring(symbols) for episode in self))


@dataclass(frozen=True, repr=False)
class Outcomes(Corpus[Pair]):
    """Instructions without meanings. An input is `Situated`, and an output is one JSON text."""

    kind: ClassVar[str] = "outcomes"


@dataclass(frozen=True, repr=False)
class Treebank(Corpus[Node]):
    """Trees as the file has them, with traces and function tags."""

    kind: ClassVar[str] = "treebank"


@dataclass(frozen=True, repr=False)
class TaggedText(Corpus[Tagged]):
    """Sentences with a tag on every word."""

    kind: ClassVar[str] = "tagged"


@dataclass(frozen=True, repr=False)
class Text(Corpus[Words]):
    """Lines of raw text, split at white space. In a word list, an item is a word or its morphs."""

    kind: ClassVar[str] = "text"
    beside: ClassVar[Words] = (*Corpus.beside, "units", "counts", "analyses")
    units: tuple[tuple[Words, ...], ...] = field(default=(), kw_only=True)
    """The phones of each word of each item, where the file marks them."""
    counts: tuple[int, ...] = field(default=(), kw_only=True)
    """How often each item occurs, where the file says so."""
    analyses: tuple[tuple[Words, ...], ...] = field(default=(), kw_only=True)
    """Each word's gold analyses. The item is the first that spells the word, or else the word."""

    @property
    def is_unspaced(self) -> bool:
        """Whether the lines, but for strays, are not cut into words. Counts or gold mean a list."""
        cut = sum(len(item) > 1 for item in self)
        is_stray = cut <= max(1, len(self) // 20) and 4 * cut < len(self)
        return is_stray and not (self.counts or self.analyses)

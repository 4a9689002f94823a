"""A naive adaptor grammar that shares nothing with the sampler: no chart, no binary rules.

A grammar is {parent: {children: weight}}, and a symbol without rules is a letter. A world is all
that has been drawn. Its `trace` lists (category, start, stop, table) for each node in preorder,
with tables numbered as they open, and with nothing below a customer who joined a table.
"""

import itertools
import math
from collections import Counter
from typing import NamedTuple

import crpgram
from crpgram.fit import parts_of


class World(NamedTuple):
    trace: tuple = ()
    uses: tuple = ()
    tables: tuple = ()
    """The category and the yield of each."""
    seats: tuple = ()
    prob: float = 1.0


class Oracle(NamedTuple):
    rules: dict
    caches: dict
    """The discount and concentration of each adapted category."""
    learned: bool = True

    def worlds(self, lines):
        """Every way to derive the lines."""
        found, start = [World()], next(iter(self.rules))
        for line in lines:
            found = [after for world in found for after in self.derive(world, start, line, 0)]
        return found

    def derive(self, world, symbol, text, at):
        if symbol not in self.rules:
            yield from [world] * (symbol == text)
            return
        node = (symbol, at, at + len(text))
        if symbol not in self.caches:
            traced = world._replace(trace=(*world.trace, (*node, None)))
            yield from self.expand(traced, symbol, text, at)
            return
        for table, p in self.seat_probs(world, symbol).items():
            is_new = table == len(world.tables)
            if is_new or world.tables[table] == (symbol, text):
                after = World(
                    (*world.trace, (*node, table)),
                    world.uses,
                    world.tables + ((symbol, text),) * is_new,
                    (*world.seats, table),
                    world.prob * p,
                )
                yield from self.expand(after, symbol, text, at) if is_new else [after]

    def expand(self, world, symbol, text, at):
        for children, p in self.rule_probs(world, symbol).items():
            used = world._replace(uses=(*world.uses, (symbol, children)), prob=world.prob * p)
            for cuts in itertools.combinations(range(1, len(text)), len(children) - 1):
                found, spans = [used], itertools.pairwise((0, *cuts, len(text)))
                for child, (i, j) in zip(children, spans, strict=True):
                    found = [b for a in found for b in self.derive(a, child, text[i:j], at + i)]
                yield from found

    def rule_probs(self, world, symbol):
        weights = {
            children: weight + self.learned * world.uses.count((symbol, children))
            for children, weight in self.rules[symbol].items()
        }
        return {children: w / sum(weights.values()) for children, w in weights.items()}

    def seat_probs(self, world, symbol):
        discount, alpha = self.caches[symbol]
        sizes = Counter(table for table in world.seats if world.tables[table][0] == symbol)
        weights = {table: size - discount for table, size in sizes.items()}
        weights[len(world.tables)] = alpha + discount * len(sizes)
        return {table: weight / (sizes.total() + alpha) for table, weight in weights.items()}

    def posterior(self, lines):
        weights = Counter()
        for world in self.worlds(lines):
            weights[world.trace] += world.prob
        return weights

    def log_prob(self, line):
        return math.log(sum(self.posterior([line]).values()))

    def settings(self):
        lines = [
            f"{weight} {' '.join(map(str, self.caches.get(parent, [1])))} {parent} --> "
            + " ".join(children)
            for parent, own in self.rules.items()
            for children, weight in own.items()
        ]
        return {
            "rules": "\n".join(lines),
            "notation": "py-cfg",
            "adapted": [],
            "cut": "W",
            "weights.learned": self.learned,
        }

    def model(self, lines, **changes):
        """The real model of the same grammar, and its data."""
        fit = crpgram.start(lines, "unigram", settings=self.settings() | changes)
        return parts_of(fit)[:2]


def trace_of(state):
    """A chain's state, written as a world's trace."""
    names, rules = state.data.language.compiled.names, state.grammar.rules
    forest, tables, trace, numbers = state.forest, state.caches.tables.rows, [], {}

    def read(label, at):
        _, _, first, count = forest.labels[label].tolist()
        for choice, start, stop in forest.nodes[first : first + count].tolist():
            if choice >= 0:
                if name := names[rules["parent"][choice]]:
                    trace.append((name, at + start, at + stop, None))
                continue
            is_new = choice not in numbers
            name = state.data.language.adapted[tables["restaurant"][-choice]]
            trace.append((name, at + start, at + stop, numbers.setdefault(choice, len(numbers))))
            if is_new:
                read(forest.lines - choice, at + start)

    for line in range(forest.lines):
        read(line, 0)
    return tuple(trace)

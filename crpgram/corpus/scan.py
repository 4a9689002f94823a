"""SCAN, generated from the grammar of Lake and Baroni (2018), and its rule-defined splits."""

from __future__ import annotations

import hashlib
from functools import cache
from itertools import product

from crpgram.corpus.kinds import Instructions, Pair, Words

SPLITS = ("simple", "length", "add-jump", "around-right")
NAMES = ("scan", *(f"scan-{split}{part}" for split in SPLITS for part in ("", ".train", ".test")))

_VERBS: dict[str, Words] = {
    "walk": ("I_WALK",),
    "look": ("I_LOOK",),
    "run": ("I_RUN",),
    "jump": ("I_JUMP",),
    "turn": (),
}
_TURNS = {"left": ("I_TURN_LEFT",), "right": ("I_TURN_RIGHT",)}
_REPEATS: dict[Words, int] = {(): 1, ("twice",): 2, ("thrice",): 3}
_LONGEST_TRAINING_OUTPUT = 22


@cache
def _commands() -> tuple[Pair, ...]:
    """All 20,910, shuffled by a hash, so that no library's version can change the order."""
    phrases = [Pair((verb,), act) for verb, act in _VERBS.items() if act]
    for (verb, act), (side, turn) in product(_VERBS.items(), _TURNS.items()):
        phrases.append(Pair((verb, side), turn + act))
        phrases.append(Pair((verb, "opposite", side), turn * 2 + act))
        phrases.append(Pair((verb, "around", side), (turn + act) * 4))
    clauses = [
        Pair(phrase.input + adverb, phrase.output * times)
        for phrase, (adverb, times) in product(phrases, _REPEATS.items())
    ]
    commands = list(clauses)
    for left, right in product(clauses, repeat=2):
        commands.append(Pair((*left.input, "and", *right.input), left.output + right.output))
        commands.append(Pair((*left.input, "after", *right.input), right.output + left.output))
    return tuple(sorted(commands, key=lambda c: hashlib.sha256(_text(c).encode()).digest()))


def _text(command: Pair) -> str:
    return " ".join(command.input)


def _split(name: str) -> tuple[list[Pair], list[Pair]]:
    commands = list(_commands())
    if name == "simple":
        cut = len(commands) * 4 // 5
        return commands[:cut], commands[cut:]
    if name == "length":
        train = [c for c in commands if len(c.output) <= _LONGEST_TRAINING_OUTPUT]
        return train, [c for c in commands if len(c.output) > _LONGEST_TRAINING_OUTPUT]
    if name == "add-jump":
        train = [c for c in commands if "jump" not in c.input]
        jump = Pair(("jump",), _VERBS["jump"])
        # As published, the bare verb makes up a tenth of the training items.
        train += [jump] * (len(train) // 9)
        return train, [c for c in commands if "jump" in c.input and c != jump]
    train = [c for c in commands if "around right" not in _text(c)]
    held_out = [c for c in commands if "around right" in _text(c)]
    return train, [c for c in held_out if "turn around right" not in _text(c)]


def generate(name: str) -> Instructions:
    """The corpus with one of the `NAMES`. A split holds its test items as queries."""
    if name == "scan":
        return Instructions(_commands(), name)
    split, _, part = name.removeprefix("scan-").partition(".")
    train, test = map(tuple, _split(split))
    if part:
        return Instructions(train if part == "train" else test, name)
    return Instructions(train, name, queries=test)

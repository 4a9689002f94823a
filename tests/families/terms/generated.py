"""Small corpora in each shape of notation, with random words, so that no word can be known."""

import random
from types import SimpleNamespace


def corpus(make, size, seed):
    """Each meaning is written in just one way."""
    rng = random.Random(seed)
    spelt = set()
    while len(spelt) < 20:
        spelt.add("".join(rng.choice("bdgklmnprst") + rng.choice("aeiou") for _ in range(2)))
    words = rng.sample(sorted(spelt), 20)
    lexicon = SimpleNamespace(heads=words[:6], names=words[6:14], others=words[14:])
    return [make(rng, lexicon) for _ in range(size)]


def lambdas(rng, w):
    binder, both, some, near, kind = w.others[:5]
    said = rng.sample(w.heads, rng.randint(2, 4))
    members = [f"( {head} $0 )" for head in sorted(said)]
    if rng.random() < 0.4:
        name = rng.choice(w.names)
        members.append(f"( {some} $1 ( {both} ( {name} $1 ) ( {near} $0 $1 ) ) )")
        said += ["by", name]
    return " ".join(said), f"{binder} $0 {kind} ( {both} {' '.join(members)} )"


def prolog(rng, w):
    said = rng.sample(w.heads, rng.randint(1, 4))
    members = ["\\+" * (head == w.heads[0]) + f"{head}(A)" for head in sorted(said)]
    if rng.random() < 0.4:
        said += ["by", name := rng.choice(w.names)]
        members += [f"{w.others[0]}(A, B)", f"{name}(B)"]
    return " ".join(said), ", ".join(members) + "."


def operators(rng, w):
    (a, b), until, soon = rng.sample(w.names, 2), w.others[0].upper(), w.others[1].upper()
    return rng.choice(
        [
            (f"{a} then {b}", f"{soon} ( {a} & {soon} ( {b} ) )"),
            (f"{a} but not {b}", f"{soon} ( {a} & ~ {b} )"),
            (f"avoid {a} until {b}", f"~ ( {a} ) {until} ( {b} )"),
        ]
    )


def applications(rng, w):
    call, show, keep, both, text = w.others[:5]
    head, (a, b) = rng.choice(w.heads), rng.sample(w.names, 2)
    words, value = rng.choice([(a, a), (f"{a} or {b}", f"( {call} {both} {a} {b} )")])
    return f"{head} {words}", f"( {call} {show} ( {call} {keep} ( {text} {head} ) {value} ) )"


def slots(rng, w):
    head, parts = rng.choice(w.heads), rng.sample(range(10_000), rng.randint(1, 2))
    name = " ".join(f"n{part}" for part in parts)
    return f"{head} in {name}", f"[IN:{head.upper()} [SL:{w.others[0].upper()} {name} ] ]"


def long_lists(rng, w):
    said = rng.sample(w.names + w.heads, rng.randint(1, 12))
    return " and ".join(said), f"({w.others[0]} {' '.join(sorted(said))})"


def wide(rng, w):
    said = rng.sample(w.names + w.heads, 10)
    return " ".join(said), f"{w.others[0]}({', '.join(f'r{n}={x}' for n, x in enumerate(said))})"


def prefix_rows(rng, w):
    (a, b), both, never = rng.sample(w.names, 2), *w.others[:2]
    words, row = rng.choice([(a, a), (f"not {a}", f"{never} {a}"), (f"{a} {b}", f"{both} {a} {b}")])
    return f"go on to {words} w{rng.randrange(200)}", row


def turned(rng, w):
    a, b = rng.sample(w.names, 2)
    return rng.choice([f"{a} then {b}", f"{b} after {a}"]), f"{w.others[0]}({a}, {b})"


KINDS = {
    "lambdas": (lambdas, "bound variables: $0  $1 / lists in any order"),
    "prolog": (prolog, "free variables: A  B / lists in any order: ,"),
    "operators": (operators, "prefix operators: ~ / infix operators"),
    "applications": (applications, "application"),
    "slots": (slots, "square brackets / names of several words"),
    "long lists": (long_lists, "lists in any order"),
    "wide": (wide, "calls"),
    "prefix rows": (prefix_rows, "rows of symbols / symbols with arguments"),
    "turned": (turned, "said in either order"),
}
"""With what `inspect` must say of each."""

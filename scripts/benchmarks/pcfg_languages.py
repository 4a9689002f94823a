"""Small known grammars, from which `scripts/benchmarks/pcfg.py` draws sentences with their trees.

In a rule, alternatives are separated by bars and each starts with its weight. A line such as
`N: 20` gives a category that many invented words, whose frequencies follow Zipf's law, and
`V: 10 3 N` makes 3 of its 10 words the same as words of N.
"""

from __future__ import annotations

import numpy as np

from crpgram.corpus.kinds import Node
from crpgram.corpus.trees import leaves

SHORTEST, LONGEST = 2, 20

DEVELOPMENT = {
    "english-like": """
        S -> 1 NP VP
        NP -> 6 Det Nom | 2 Name | 1.5 Pron
        Nom -> 7 N | 2 Adj Nom | 1 Nom PP
        VP -> 3 Vi | 5 Vt NP | 1.5 Vs CP | 1 VP Adv
        CP -> 1 Comp S
        PP -> 1 P NP
        Det: 4; N: 25; Name: 8; Pron: 4; Adj: 10; Vi: 8; Vt: 12; Vs: 4; Adv: 5; Comp: 1; P: 5
    """,
    "verb-final": """
        S -> 1 NP VP
        VP -> 3 Vi | 5 NP Vt | 1.5 CP Vs | 2 PP VP
        NP -> 6 Nom Det | 2 Name
        Nom -> 7 N | 2 Adj Nom
        CP -> 1 S Comp
        PP -> 1 NP P
        Det: 3; N: 16; Name: 6; Adj: 6; Vi: 6; Vt: 8; Vs: 3; Comp: 1; P: 4
    """,
    "case-marked": """
        S -> 1 Subj VP
        Subj -> 1 NP Nomin
        Obj -> 1 NP Acc
        VP -> 3 Vi | 5 Obj Vt | 1.5 CP Vs | 1 Adv VP
        NP -> 7 N | 1.5 Adj NP | 1.5 Poss NP | 1 Rel NP
        Poss -> 1 NP Gen
        Rel -> 1 VP Who
        CP -> 1 S Comp
        N: 20; Adj: 6; Vi: 6; Vt: 8; Vs: 3; Adv: 4; Nomin: 1; Acc: 1; Gen: 1; Who: 1; Comp: 1
    """,
    "centre-embedding": """
        S -> 1 NP VP
        NP -> 7 Det N | 2.5 NP RC
        RC -> 1 Who Gap | 1 Who VP
        Gap -> 1 NP Vt
        VP -> 4 Vi | 5 Vt NP
        Det: 3; N: 12; Vi: 6; Vt: 8; Who: 2
    """,
    "verb-first": """
        S -> 8 VP NP | 1 Neg S
        VP -> 3 Vi | 5 Vt NP | 1 Aux VP | 1 VP PP
        NP -> 6 Det Nom | 2 Name
        Nom -> 7 N | 3 Nom Adj
        PP -> 1 P NP
        Det: 3; N: 30; Name: 10; Adj: 12; Vi: 10 3 N; Vt: 12 3 N; Aux: 3; Neg: 1; P: 4
    """,
    "flat": """
        S -> 8 NP VP | 1 S Conj S
        NP -> 5 Det N | 2 Det Adj N | 2 Name | 1 NP PP
        VP -> 3 Vi | 4 Vt NP | 1 Vd NP NP | 1 Vs Comp S
        PP -> 1 P NP
        Det: 3; N: 15; Name: 5; Adj: 6; Vi: 5; Vt: 6; Vd: 3; Vs: 3; Comp: 1; P: 4; Conj: 2
    """,
}

HELD_OUT = {
    "left-branching": """
        S -> 1 VP NP
        VP -> 3 Vi | 5 NP Vt | 1.5 CP Vs | 1.5 VP Aux
        NP -> 6 Nom Det | 2 Pron
        Nom -> 7 N | 2 Nom Adj | 1.5 PP Nom
        CP -> 1 S Comp
        PP -> 1 NP P
        Det: 4; N: 24; Pron: 5; Adj: 9; Vi: 7; Vt: 9; Vs: 4; Aux: 3; Comp: 2; P: 4
    """,
    "right-branching": """
        S -> 9 NP VP | 1 Wh S
        VP -> 2 Vi | 4 Vt NP | 2 Aux VP | 1.5 Vs S | 1.5 Vp PP
        NP -> 6 Det Nom | 3 Name
        Nom -> 6 N | 2 Adj Nom | 1.5 N RC
        RC -> 1 Who VP
        PP -> 1 P NP
        Det: 5; N: 40; Name: 12; Adj: 15; Vi: 12; Vt: 15; Vs: 5; Vp: 6; Aux: 4; P: 5; Who: 1; Wh: 3
    """,
    "mixed-heads": """
        S -> 1 NP VP
        VP -> 3 Vi | 5 NP Vt | 2 PP VP | 1.5 Vs CP
        NP -> 7 Det Nom | 2 Pron
        Nom -> 7 N | 2 AP Nom | 1 Nom RC
        AP -> 3 Adj | 1 Deg AP
        RC -> 1 Who VP
        CP -> 1 Comp S
        PP -> 1 P NP
        Det: 4; N: 20; Pron: 4; Adj: 8; Deg: 2; Vi: 6; Vt: 10 2 N; Vs: 3; Comp: 1; Who: 2; P: 4
    """,
    "agreement": """
        S -> 1 NPs VPs | 1 NPp VPp
        NPs -> 6 Ds Ns | 2 Name | 1.5 NPs PP
        NPp -> 6 Dp Np | 1.5 NPp PP
        VPs -> 3 Vis | 2.5 Vts NPs | 2.5 Vts NPp
        VPp -> 3 Vip | 2.5 Vtp NPs | 2.5 Vtp NPp
        PP -> 1 P NPs | 1 P NPp
        Ds: 3; Dp: 3 1 Ds; Ns: 12; Np: 12; Name: 5; Vis: 5; Vip: 5; Vts: 6; Vtp: 6; P: 4
    """,
    "prenominal-clauses": """
        S -> 1 KP VP
        KP -> 1 NP Case
        VP -> 3 Vi | 4 KP Vt | 1.5 Adv VP | 1 CP Vs
        NP -> 6 N | 2 Num NP | 1.5 RC NP
        RC -> 1 VP Rel
        CP -> 1 S Quot
        N: 18; Num: 5; Case: 3; Vi: 6; Vt: 8; Vs: 3; Adv: 5; Rel: 1; Quot: 1
    """,
}


def draw_trees(grammar: str, count: int, seed: int) -> list[Node]:
    """Trees of 2 to 20 words. The words are the same whatever the seed."""
    *rules, lexicon = grammar.strip().splitlines()
    choices = _invent_words(lexicon)
    for rule in rules:
        parent, _, alternatives = rule.partition("->")
        split = [alternative.split() for alternative in alternatives.split("|")]
        choices[parent.strip()] = [(float(weight), children) for weight, *children in split]
    rng = np.random.default_rng(seed)

    def expand(symbol: str, depth: int) -> Node | str:
        if symbol not in choices:
            return symbol
        if depth > 2 * LONGEST:
            raise OverflowError
        weights = np.cumsum([weight for weight, _ in choices[symbol]])
        _, children = choices[symbol][np.searchsorted(weights, rng.random() * weights[-1])]
        return Node(symbol, tuple(expand(child, depth + 1) for child in children))

    trees: list[Node] = []
    while len(trees) < count:
        try:
            tree = expand("S", 0)
        except OverflowError:
            continue
        if isinstance(tree, Node) and SHORTEST <= len(leaves(tree)) <= LONGEST:
            trees.append(tree)
    return trees


def _invent_words(lexicon: str) -> dict[str, list[tuple[float, list[str]]]]:
    """Their spelling says nothing of their category."""
    syllables = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]
    unused = [first + second for first in syllables for second in syllables]
    np.random.default_rng(0).shuffle(unused)
    words: dict[str, list[str]] = {}
    for entry in lexicon.split(";"):
        category, size, *shared = entry.replace(":", " ").split()
        own = words[category] = [unused.pop() for _ in range(int(size))]
        if shared:
            own[1 : 1 + int(shared[0])] = words[shared[1]][: int(shared[0])]
    return {
        category: [(1 / rank, [word]) for rank, word in enumerate(own, 1)]
        for category, own in words.items()
    }

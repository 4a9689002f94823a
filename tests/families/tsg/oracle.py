"""The model written out slowly, from the workbook, with none of the package's machinery."""

import math
from collections import Counter, defaultdict

from crpgram import catalog
from crpgram.checks import enumerate_story
from crpgram.corpus.formats.brackets import parse_trees

ALPHA, DISCOUNT, STOP, RATE = 1.5, 0.4, 0.6, 0.8

# The first tree can use (S S) twice, one above the other, and the second (A a) twice.
REPEATS = "(S (S (S (A a)))) (S (A a) (A a))"
WIDE = "(S (S (A a) b (A a))) (S (A a) b (A b))"


def treebank(text):
    return parse_trees(text, "test")


def settings(**changes):
    given = {"cache.concentration": ALPHA, "cache.discount": DISCOUNT, "base.stop": STOP}
    given |= {"base.children": RATE, "base.novelty": 0.0}
    return given | {key.replace("__", "."): value for key, value in changes.items()}


def model(**changes):
    return catalog.make_model(catalog.choose("tsg-workbook", settings(**changes))[1])


def walk(tree):
    yield tree
    for child in tree.children:
        if not isinstance(child, str):
            yield from walk(child)


def rule_of(node):
    return node[0], tuple(child if isinstance(child, str) else (child[0],) for child in node[1])


def workbook_rules(trees):
    nodes = [node for tree in trees for node in walk(tree)]
    words = {child for node in nodes for child in node.children if isinstance(child, str)}
    symbols = len({node.label for node in nodes}) + len(words)

    def prob(rule):
        width = len(rule[1])
        poisson = math.exp(-RATE) * RATE**width / math.factorial(width)
        return poisson / (1 - math.exp(-RATE)) / symbols**width

    return prob


def treebank_rules(trees, word):
    """Relative frequencies. `word` is what the smoothed lexicon gives to the one word."""
    rules = Counter(rule_of(node) for tree in trees for node in walk(tree))
    labels = Counter(label for label, _ in rules.elements())
    return lambda rule: rules[rule] / labels[rule[0]] * (word if rule[1] == ("a",) else 1)


def fragments_of(trees, cuts):
    """The fragments in preorder. A site is (label, ()), and `cuts` skips the roots."""
    found, cuts = [], iter(cuts)

    def begin(node):
        found.append(None)
        position = len(found) - 1
        found[position] = grow(node)
        return node.label, ()

    def grow(node):
        below = [c if isinstance(c, str) else begin(c) if next(cuts) else grow(c) for c in node[1]]
        return node.label, tuple(below)

    for tree in trees:
        begin(tree)
    return found


def base(fragment, rules):
    total = rules(rule_of(fragment))
    for child in fragment[1]:
        if not isinstance(child, str):
            total *= (1 - STOP) * base(child, rules) if child[1] else STOP
    return total


def enumerate_joint(trees, rules, prior, alpha=ALPHA):
    """The joint probability of the trees with each (cuts, number of tables)."""
    sites = sum(len(list(walk(tree))) - 1 for tree in trees)
    discount = DISCOUNT if prior == "pitman-yor" else 0.0

    def story(choose):
        cuts = tuple(choose({False: 1, True: 1}) for _ in range(sites))
        rooms = defaultdict(list)
        for fragment in fragments_of(trees, cuts):
            room = rooms[fragment[0]]
            total = alpha + sum(size for _, size in room)
            weights = {i: (n - discount) / total for i, (f, n) in enumerate(room) if f == fragment}
            weights["new"] = (alpha + discount * len(room)) / total * base(fragment, rules)
            table = choose({"new": base(fragment, rules)} if prior == "fixed" else weights)
            if table == "new":
                room.append([fragment, 1])
            else:
                room[table][1] += 1
        return cuts, sum(map(len, rooms.values()))

    return enumerate_story(story)


def marginal(joint, position):
    totals = defaultdict(float)
    for outcome, weight in joint.items():
        totals[outcome[position]] += weight
    return dict(totals)


def marked(trees, cuts):
    """The derivations in dptsg's notation."""
    cuts = iter(cuts)

    def text(node, mark):
        below = [c if isinstance(c, str) else text(c, "*" * (not next(cuts))) for c in node[1]]
        return f"({mark}{node.label} {' '.join(below)})"

    return [text(tree, "") for tree in trees]

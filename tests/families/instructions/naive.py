"""A second interpreter, by recursion on nested lists, written from the manual's description."""

from crpgram.corpus.limits import MAX_OUTPUT
from crpgram.families.instructions.language import rules as kinds

VIEWS = [
    lambda xs: xs,
    lambda xs: xs[::-1],
    lambda xs: xs[:1],
    lambda xs: xs[-1:],
    lambda xs: xs[1:],
    lambda xs: xs[:-1],
    lambda xs: xs[1:-1],
]
WORDS = {kinds.NONE: 0, kinds.ONE_WORD: 1, kinds.TWO_WORDS: 2, kinds.THREE_WORDS: 3}


class IllFormed(Exception):
    pass


def interpret(grammar, words):
    """The output, or None. `grammar` has a `WrittenRule` for each word, and for ""."""
    try:
        output, _ = evaluate(grammar, group(grammar, words))
    except IllFormed:
        return None
    return (str(sum(output)),) if grammar[""].rule.is_numeric else tuple(output)


def group(grammar, words):
    """A list of (word, what it encloses)."""
    levels = [[]]
    for word in words:
        if len(levels) > 1 and grammar[levels[-2][-1][0]].rule.closer == word:
            inside = levels.pop()
            levels[-1][-1] = levels[-1][-1][0], inside
        else:
            levels[-1].append((word, None))
            levels += [[]] * bool(grammar[word].rule.closer)
    return [unit for level in levels for unit in level]


def arguments(slot, units):
    """What a slot makes of the words beside it, or None if it cannot take them."""
    if slot in WORDS:
        return [[unit] for unit in units] if len(units) == WORDS[slot] else None
    return [units] if units or slot == kinds.OPTIONAL else None


def splits(grammar, units):
    """Each rule that fits, from left to right, with its arguments."""
    rules, required = (
        [grammar[word].rule for word, _ in units],
        set(kinds.SLOTS) - {0, kinds.OPTIONAL},
    )
    for at, ((word, inside), rule) in enumerate(zip(units, rules, strict=True)):
        if at and not rule.left and not rules[at - 1].right:
            joining = grammar[""].rule
            yield "", arguments(joining.left, units[:at]), [], arguments(joining.right, units[at:])
        if rule.left == kinds.OPTIONAL and at and rules[at - 1].right in required:
            continue
        if rule.right == kinds.OPTIONAL and rules[at + 1 :] and rules[at + 1].left in required:
            continue
        inner = arguments(rule.inner, inside or [])
        yield word, arguments(rule.left, units[:at]), inner, arguments(rule.right, units[at + 1 :])


def evaluate(grammar, units):
    """A phrase's symbols, or the terms of its sum; and its class."""
    if not units:
        return None, 0
    fitting = [(word, sides) for word, *sides in splits(grammar, units) if None not in sides]
    if not fitting:
        raise IllFormed
    highest = max(grammar[word].rank for word, _ in fitting)
    loosest = [split for split in fitting if grammar[split[0]].rank == highest]
    word, sides = next((s for s in loosest if grammar[s[0]].rule.groups_right), loosest[-1])
    rule, values = grammar[word].rule, [evaluate(grammar, a) for side in sides for a in side]
    by_word = not values or rule.head == kinds.THE_WORD
    word_class = rule.word_class if by_word else values[-1 if rule.head else 0][1]
    own, output = list(dict(rule.cases).get(word_class, rule.own)), []
    own = [*map(int, own)] if rule.is_numeric else own
    for item in rule.template:
        if isinstance(item, str) or item == kinds.OWN:
            output += own if item == kinds.OWN else [item]
            continue
        view, argument = divmod(-1 - item, 3)
        value = values[argument][0]
        if view == kinds.TIMES:
            output.append(own[0] * (1 if value is None else sum(value)))
        else:
            output += VIEWS[view](value or [])
    return output[: MAX_OUTPUT + 1], word_class

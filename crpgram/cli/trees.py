"""The commands for a tree substitution grammar: `derivations`, `fragments`, and its `generate`."""

from __future__ import annotations

from argparse import Namespace
from typing import TYPE_CHECKING

from crpgram.cli import common
from crpgram.errors import InputError

if TYPE_CHECKING:
    from crpgram.families.tsg.posterior import TreePosterior
    from crpgram.fit import Fit

BETA_HELP = "give the base this constant weight, in place of alpha / (alpha + H)"


def register(commands: common.Commands) -> None:
    parsers = {f: common.add_command(commands, f) for f in (derivations, fragments)}
    for parser in parsers.values():
        parser.add_argument("run", metavar="RUN", help="a run on a treebank")
        parser.add_argument("--exact", action="store_true", help="enumerate; tiny treebanks only")
        parser.set_defaults(model=None, set=[])

    add = parsers[derivations].add_argument
    add("file", metavar="FILE", nargs="?", help="*-marked trees to score instead")
    add("--beta", type=float, metavar="P", help=BETA_HELP)

    parsers[fragments].add_argument("--top", type=int, metavar="N", help="list only N")


def derivations(options: Namespace) -> None:
    """Print a treebank's best derivations, or score given ones."""
    from crpgram.corpus.reading import read
    from crpgram.corpus.trees import format_tree

    posterior = _posterior(options)
    if options.file is None:
        trees = posterior.best_derivations()
    else:
        trees = list(map(format_tree, read(options.file, format="trees")))
    score = posterior.log_probability(trees, options.beta)
    if options.json:
        common.print_json({"log_probability": score, "derivations": trees})
    else:
        print(f"# log probability {score:.6f}", *trees * (options.file is None), sep="\n")


def fragments(options: Namespace) -> None:
    """List a tree grammar's fragments with their expected counts."""
    counts = _posterior(options).expected_counts(options.top)
    if options.json:
        common.print_json([{"fragment": text, "count": count} for text, count in counts.items()])
    else:
        print(*(f"{count:.6g}\t{text}" for text, count in counts.items()), sep="\n")


def print_drawn(fit: Fit, count: int, options: Namespace) -> None:
    """Draw sentences from a tree grammar."""
    from crpgram.corpus.trees import format_tree, leaves

    trees = _posterior(options, fit).generate(count, options.seed, options.beta)
    drawn = [{"sentence": " ".join(leaves(tree)), "tree": format_tree(tree)} for tree in trees]
    if options.json:
        common.print_json(drawn)
    else:
        print(*(entry["tree" if options.trees else "sentence"] for entry in drawn), sep="\n")


def _posterior(options: Namespace, fit: Fit | None = None) -> TreePosterior:
    from crpgram.families.tsg.posterior import TreePosterior

    posterior = (fit or common.open_run(options)).posterior
    if not isinstance(posterior, TreePosterior):
        raise InputError("this command needs a run of a tree substitution grammar", options.run)
    return posterior

"""The commands for learning: `train`, `resume`, `inspect` and `compile`."""

from __future__ import annotations

from argparse import Namespace
from typing import TYPE_CHECKING, Any

import crpgram
from crpgram.cli import common
from crpgram.cli.asking import print_answer, print_run, print_scores

if TYPE_CHECKING:
    from crpgram.corpus.kinds import Corpus, Words
    from crpgram.fit import Fit

MOST_QUERIES_SHOWN = 30
JOBS_HELP = "threads to use; the result is the same for any number"


def register(commands: common.Commands) -> None:
    parser = common.add_command(commands, train)
    add = parser.add_argument
    add("corpus", metavar="CORPUS", help="a file, a folder, or a bundled name such as miniscan")
    add("--model", metavar="NAME|FILE", help="by default the corpus chooses it")
    add("--prior", metavar="crp|pitman-yor|fixed|smoothed")
    add("--anneal", metavar="SPEC", help="a schedule, such as geometric:100, workbook or none")
    add("--sweeps", type=int, metavar="N", help="sweeps of each chain, annealing included")
    add("--chains", type=int, metavar="N")
    add("--jobs", type=int, metavar="N", help=JOBS_HELP)
    add("--seed", type=int, default=0, metavar="N")
    common.add_knowledge_options(parser)
    common.add_set_option(parser)
    add("--out", metavar="RUN", help="the folder to save the run in")
    add("--overwrite", action="store_true", help="replace the run in that folder")
    common.add_verbose_option(parser)
    common.add_reading_options(parser)

    parser = common.add_command(commands, resume)
    common.add_run_argument(parser)
    parser.add_argument("--sweeps", type=int, metavar="N", help="a new total")
    parser.add_argument("--jobs", type=int, metavar="N", help=JOBS_HELP)
    common.add_verbose_option(parser)

    parser = common.add_command(commands, inspect)
    parser.add_argument("file", metavar="FILE")
    common.add_operations_option(parser)
    common.add_reading_options(parser)

    add = common.add_command(commands, compile).add_argument
    add("models", metavar="MODEL", nargs="*", help="by default, every bundled model")
    add("--jobs", type=int, metavar="N", help="processes to use; by default one a core")


def train(options: Namespace) -> None:
    """Learn a grammar from a corpus."""
    names = ("prior", "anneal", "sweeps", "chains", "jobs", "seed", "symbols", "out", "overwrite")
    given: dict[str, Any] = {name: getattr(options, name) for name in (*names, "operations")}
    corpus = common.read_corpus(options.corpus, options)
    explain_default_model(corpus, options)
    fit = crpgram.train(corpus, options.model, settings=common.read_settings(options), **given)
    if options.out is None and not options.json:
        common.say("this run was not saved; add --out RUN to keep it")
    _print_fit(fit, options)


def resume(options: Namespace) -> None:
    """Carry a saved run on to its end, or further."""
    fit = common.load_run(options).resume(options.sweeps, jobs=options.jobs)
    common.warn_of(fit.warnings)
    _print_fit(fit, options)


def inspect(options: Namespace) -> None:
    """Show how a corpus is read."""
    from crpgram.corpus.writing import describe, summary
    from crpgram.families.terms.notation.recognising import describe_notation

    corpus = common.read_corpus(options.file, options)
    if options.operations is not None:
        _inspect_outcomes(corpus, options)
        return
    notation = describe_notation(corpus)
    if options.json:
        common.print_json(summary(corpus) | ({"notation": notation} if notation else {}))
        return
    print(describe(corpus))
    if notation:
        print("\nThe notation of its outputs:", *notation["found"], sep="\n  ")
        print(f"\nA pair:        {notation['before']}\nis learned as: {notation['after']}")


def compile(options: Namespace) -> None:
    """Compile samplers ahead of use, as for an image or a cluster."""
    from crpgram.compiling import compile_models

    ready = []
    for models in compile_models(options.models, options.jobs):
        common.say(f"ready: {', '.join(models)}")
        ready += models
    if options.json:
        common.print_json({"compiled": sorted(ready)})


def explain_default_model(corpus: Corpus[Any], options: Namespace) -> None:
    """Say so if pairs get another model than the usual one."""
    from crpgram.families.terms.notation.recognising import holds_terms

    if options.model is None and options.operations is None and holds_terms(corpus):
        common.say("the outputs are terms, so the model is 'terms'; to choose another, use --model")


def _inspect_outcomes(corpus: Corpus[Any], options: Namespace) -> None:
    from crpgram.corpus.writing import describe, summary
    from crpgram.families.terms.outcomes.display import print_survey, survey
    from crpgram.fit import parts_of

    fit = crpgram.start(corpus, operations=options.operations)
    found = survey(parts_of(fit)[1])
    if options.json:
        common.print_json(summary(fit.corpus) | found)
    else:
        print(describe(fit.corpus), print_survey(found), sep="\n\n")


def _print_fit(fit: Fit, options: Namespace) -> None:
    """What ran, what it learned, and last how well it predicts."""
    queries = getattr(fit.corpus, "queries", None)
    if options.json:
        scored = {"query_scores": fit.evaluate(fit.corpus)} if queries else {}
        common.print_json(fit.summary() | scored)
        return
    print_run(fit, options.verbose)
    if not queries:
        return
    scores = fit.evaluate(fit.corpus)
    which = "the queries" + ", which training did not see" * (not scores.seen_items)
    if len(queries) <= MOST_QUERIES_SHOWN:
        print(f"\nAnswers to {which}:")
        given: dict[Words, list[str]] = {}
        for query in queries:
            given.setdefault(query.input, []).append(" ".join(query.output))
        for answer, outputs in zip(fit.predict_all(given), given.values(), strict=True):
            print_answer(answer, top=1)
            if not any(
                output.replace(" ", "") == answer.best.replace(" ", "") for output in outputs
            ):
                print(f"         but the file has {outputs[0] or '(nothing)'}")
    print(f"\nScores on {which}:")
    print_scores(scores)

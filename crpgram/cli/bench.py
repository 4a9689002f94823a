"""The commands for studying models: `compare`, `sweep` and `report`."""

from __future__ import annotations

from argparse import Namespace
from pathlib import Path
from typing import Any

import crpgram
from crpgram.cli import common
from crpgram.cli.learning import JOBS_HELP, explain_default_model
from crpgram.errors import InputError


def register(commands: common.Commands) -> None:
    parser = common.add_command(commands, compare)
    add = parser.add_argument
    add("corpus", metavar="CORPUS", help="a file, a folder, or a bundled name such as two-senses")
    add("--test", metavar="FILE", help="by default an episode's queries, or else 5 folds")
    add("--test-split", metavar="NAME", help="the part of that file to test on")
    add("--folds", type=int, metavar="K", help="cross-validate on the corpus itself")
    add("--priors", metavar="crp,fixed", help="of crp, pitman-yor, fixed and smoothed")
    add("--seeds", type=int, metavar="N", help="runs of each prior; by default 5, 3 or 1, by cost")
    add("--evidence", action="store_true", help="estimate Bayes factors too")
    add("--draws", type=int, metavar="N", help="independent estimates of each evidence")
    add("--steps", type=int, metavar="N", help="sweeps in each estimate; by default, as needed")
    add("--model", metavar="NAME|FILE", help="by default the corpus chooses it")
    add("--anneal", metavar="SPEC")
    add("--sweeps", type=int, metavar="N")
    add("--chains", type=int, metavar="N")
    add("--jobs", type=int, metavar="N", help=JOBS_HELP)
    add("--seed", type=int, metavar="N", help="the first seed")
    common.add_knowledge_options(parser)
    common.add_set_option(parser)
    common.add_reading_options(parser)

    add = common.add_command(commands, sweep).add_argument
    add("experiment", metavar="EXPERIMENT.toml")
    add("--out", metavar="FILE", help="the results; by default EXPERIMENT.csv")
    add("--jobs", type=int, metavar="N", help="processes to use; by default one a core")
    add("--scheduler", metavar="ADDRESS", help="run on the Dask cluster of this scheduler")

    parser = common.add_command(commands, report)
    add = parser.add_argument
    add("source", metavar="RUN", help="a run's folder, a grid's CSV, or the JSON of a comparison")
    add("--out", metavar="FILE", help="by default RUN/report.html, or the file's name with .html")
    add("--test", metavar="FILE", help="held-out items for a run; by default an episode's queries")
    add("--traces", metavar="FILE", help="also write a run's traces as CSV")
    common.add_overwrite_option(parser)
    add("--model", metavar="FILE", help="the Python model that the run is of")
    common.add_operations_option(parser)
    common.add_reading_options(parser)


def compare(options: Namespace) -> None:
    """Compare priors on held-out items."""
    from crpgram.catalog import corpus_format
    from crpgram.corpus.reading import read_like

    if options.test_split is not None and options.test is None:
        raise InputError("--test-split goes with --test")
    if not options.evidence and (options.draws, options.steps) != (None, None):
        raise InputError("--draws and --steps go with --evidence")
    names = ["folds", "priors", "evidence", "draws", "steps", "anneal", "sweeps", "chains"]
    names += ["jobs", "seed", "seeds", "symbols", "operations"]
    given = {name: getattr(options, name) for name in names}
    given = {name: value for name, value in given.items() if value is not None}
    corpus = common.read_corpus(options.corpus, options)
    explain_default_model(corpus, options)
    if options.test is not None:
        own = common.reading_options(options) | {"target": None, "split": options.test_split}
        own["format"] = own["format"] or corpus_format(options.model, options.encoding)
        given["test"] = read_like(corpus, options.test, **own)
    result = crpgram.compare(corpus, options.model, settings=common.read_settings(options), **given)
    _print(result, options)


def sweep(options: Namespace) -> None:
    """Run a grid of experiments into one CSV."""
    out = options.out or Path(options.experiment).absolute().with_suffix(".csv")
    _print(
        crpgram.sweep(options.experiment, out, jobs=options.jobs, scheduler=options.scheduler),
        options,
    )
    common.say(f"the rows are in {out}")


def report(options: Namespace) -> None:
    """Write one HTML page about a run, a comparison or a grid."""
    from crpgram.fit import read_test
    from crpgram.report.sources import open_result
    from crpgram.runs.storage import REPORT

    source = Path(options.source)
    result = open_result(source, options.model, options.operations)
    test = options.test
    if test is not None and isinstance(result, crpgram.Fit):
        test = read_test(result, test, **common.reading_options(options))
    if options.traces:
        if not isinstance(result, crpgram.Fit):
            raise InputError("only a run has traces", options.source)
        result.traces().to_csv(options.traces, overwrite=options.overwrite)
    beside = source / REPORT if source.is_dir() else source.with_suffix(".html")
    out = options.out or str(beside)
    crpgram.write_report(result, out, test=test, overwrite=options.overwrite)
    _print({"report": out} if options.json else out, options)


def _print(result: Any, options: Namespace) -> None:
    if options.json:
        common.print_json(result)
    else:
        print(result)

"""The commands that put questions to a saved run: `predict`, `evaluate` and `show`."""

from __future__ import annotations

import json
from argparse import Namespace
from typing import TYPE_CHECKING, Any

from crpgram.cli import common
from crpgram.errors import InputError

if TYPE_CHECKING:
    from crpgram.fit import Fit
    from crpgram.inference.posterior import Answer, Evaluation

SHOWN_OUTPUTS = 5
LEAST_SHOWN = 0.005


def register(commands: common.Commands) -> None:
    parsers = {f: common.add_command(commands, f) for f in (predict, evaluate, show)}
    for parser in parsers.values():
        common.add_run_argument(parser)
        common.add_set_option(parser, "change a setting that only prediction reads")
        parser.add_argument("--exact", action="store_true", help="enumerate; tiny problems only")

    for command in (predict, evaluate):
        help = "condition each item on those before it"
        parsers[command].add_argument("--in-sequence", action="store_true", help=help)
        parsers[command].add_argument("--csv", metavar="FILE", help="also write the rows there")
        common.add_overwrite_option(parsers[command])

    for command in (predict, show):
        help = "the world in which TEXT is said, for a run that learned from outcomes"
        parsers[command].add_argument("--world", metavar="JSON", help=help)

    add = parsers[predict].add_argument
    add("text", metavar="TEXT", nargs="*", help="an input, in quotes")
    add("--input", metavar="FILE", help="one input a line, or a corpus; - is standard input")
    add("--top", type=int, metavar="N", help="list only the N best outputs")
    common.add_reading_options(parsers[predict], of_inputs=True)

    parsers[evaluate].add_argument("test", metavar="TEST", help="a corpus, or an episode")
    common.add_reading_options(parsers[evaluate])

    parsers[show].add_argument("text", metavar="TEXT", nargs="*", help="an input to derive")
    common.add_verbose_option(parsers[show])


def predict(options: Namespace) -> None:
    """Answer inputs with a distribution over outputs."""
    if not options.text and options.input is None:
        raise InputError("give inputs as arguments, or a file of them with --input")
    if options.top is not None and options.top < 1:
        raise InputError(f"--top must be at least 1, not {options.top}")
    from crpgram.corpus.queries import read_inputs
    from crpgram.fit import parts_of

    fit = common.open_run(options)
    inputs: list[tuple[int | None, Any]] = [(None, text) for text in _texts(fit, options)]
    if options.input is not None:
        given = {name: getattr(options, name) for name in ("encoding", "format", "columns")}
        has_tags = {"instructions", "outcomes"}.isdisjoint(parts_of(fit)[0].kinds)
        inputs += read_inputs(options.input, fit.corpus, has_tags, **given)
    answers = fit.predict_all([text for _, text in inputs], in_sequence=options.in_sequence)
    for answer in answers[: len(options.text)]:
        if not answer.items():
            raise InputError(answer.notes[0])
    if options.csv and answers:
        _write_csv([row for answer in answers for row in answer.records()[: options.top]], options)
    described = []
    for (line, _), answer in zip(inputs, answers, strict=True):
        if not options.json:
            print_answer(answer, options.top, line)
            continue
        outputs = [
            {"output": output, "probability": p, **answer.details(output)}
            for output, p in answer.items()[: options.top]
        ]
        entry = {"input": answer.input, "outputs": outputs, "notes": answer.notes}
        described.append(entry | ({"line": line} if line else {}))
    if options.json:
        common.print_json(described)


def evaluate(options: Namespace) -> None:
    """Score a run on a test corpus."""
    from crpgram.fit import items_to_score, read_test
    from crpgram.inference.records import item_records

    fit = common.open_run(options)
    test = read_test(fit, options.test, **common.reading_options(options))
    if options.csv and options.in_sequence:
        raise InputError("--csv lists the run's own answers, so it cannot go with --in-sequence")
    scores = fit.evaluate(test, in_sequence=options.in_sequence)
    if options.csv:
        _write_csv(item_records(items_to_score(fit, test), scores, fit.predict_all), options)
    common.warn_of(scores.warnings)
    if options.json:
        common.print_json(scores)
    else:
        print_scores(scores)


def show(options: Namespace) -> None:
    """Print the grammar, or the derivation of an input."""
    fit = common.open_run(options)
    derivations = [fit.show(text) for text in _texts(fit, options)]
    if options.json:
        result = {"grammar": fit.posterior.grammar(), "derivations": derivations}
        common.print_json(fit.summary() | result)
        return
    if derivations:
        print(*derivations, sep="\n\n")
    elif options.exact:
        print(fit.describe(), fit.show(), sep="\n\n")
    else:
        print_run(fit, options.verbose)
    common.warn_of(fit.warnings)


def print_run(fit: Fit, verbose: bool) -> None:
    from crpgram.display.summaries import how_it_fits, how_it_sampled, what_ran, wrapped

    summary = fit.summary()
    advice = [f"Note: {note}." for note in fit.posterior.notes()]
    opening = what_ran(summary) + (how_it_sampled(summary) if verbose else advice)
    parts = wrapped(opening), fit.show(), wrapped(how_it_fits(summary))
    print(*filter(None, parts), sep="\n\n")


def print_answer(answer: Answer, top: int | None, line: int | None = None) -> None:
    outputs = answer.items()[: top or SHOWN_OUTPUTS]
    if top is None:
        outputs = outputs[:1] + [item for item in outputs[1:] if item[1] >= LEAST_SHOWN]
    given = f"line {line}: {answer.input}" if line else answer.input
    if top == 1 and outputs:
        print(f"  {outputs[0][1]:.3f}  {given} -> {answer.best or '(nothing)'}")
    else:
        print(given, *(f"  {p:.3f}  {o or '(nothing)'}" for o, p in outputs), sep="\n")
    for note in answer.notes:
        print(f"  note: {note}")


def print_scores(scores: Evaluation) -> None:
    from crpgram.display.summaries import describe_baselines, describe_seen, wrapped
    from crpgram.display.tables import aligned

    _print_numbers(scores, "")
    if scores.seen_items:
        print(f"\n{describe_seen(scores)}{':' if scores.unseen else '.'}")
        _print_numbers(scores.unseen or {}, "unseen ")
    if "baselines" in scores:
        print(f"\n{wrapped([describe_baselines(scores) + '.'])}")
    if categories := scores.get("categories"):
        rows = [("category", "items", "accuracy", "log likelihood")] + [
            (name, str(own["items"]), f"{own['accuracy']:.4f}", f"{own['log_likelihood']:.1f}")
            for name, own in categories.items()
        ]
        print(f"\n{aligned(rows)}")


def _texts(fit: Fit, options: Namespace) -> list[Any]:
    """The inputs on the command line, in any world that was given with them."""
    if options.world is None:
        return options.text
    if fit.corpus.kind != "outcomes":
        raise InputError("only a run that learned from outcomes takes --world")
    if not options.text:
        raise InputError("--world goes with an input in quotes; in a file, each has its own")
    try:
        world = json.loads(options.world)
    except (ValueError, RecursionError) as error:
        raise InputError(f"--world is not JSON: {error}") from None
    return [{"input": text, "world": world} for text in options.text]


def _print_numbers(scores: dict[str, Any], prefix: str) -> None:
    for name, value in scores.items():
        if isinstance(value, int | float | str):
            shown = f"{value:.4f}" if isinstance(value, float) else value
            print(f"{prefix}{name.replace('_', ' ')}: {shown}")


def _write_csv(records: list[dict[str, Any]], options: Namespace) -> None:
    from crpgram.output.spreadsheet import write_records

    write_records(options.csv, list(records[0]), records, options.overwrite)

"""The commands that make and choose an experiment's items: `generate` and `suggest`."""

from __future__ import annotations

from argparse import Namespace
from pathlib import Path
from typing import Any

import crpgram
from crpgram.cli import common, trees
from crpgram.errors import InputError

SIZES = ("study", "queries", "longest")
OF_A_MODEL = ("model", "languages", "out", "overwrite", "words", "symbols", "prior", "set", *SIZES)
OF_TREES = ("beta", "trees", "exact")


def register(commands: common.Commands) -> None:
    parser = common.add_command(commands, generate)
    parser.add_argument("--seed", type=int, default=0, metavar="N")
    add = parser.add_argument_group("from a run").add_argument
    add("run", metavar="RUN", nargs="?", help="a run on pairs, or on a treebank")
    add("--count", type=int, metavar="N", help="how many pairs or sentences; 10 by default")
    add("--beta", type=float, metavar="P", help=trees.BETA_HELP)
    add("--trees", action="store_true", help="print whole trees")
    add("--exact", action="store_true", help="enumerate; tiny treebanks only")

    add = parser.add_argument_group("from a model's prior").add_argument
    add("--model", metavar="NAME|FILE", help="an instruction model; instructions by default")
    add("--languages", type=int, metavar="N", help="how many; 1 by default")
    add("--out", metavar="FOLDER", help="where to write an episode file for each")
    add("--overwrite", action="store_true", help="replace files of the same names there")
    add("--study", type=int, metavar="N", help="study items in each; 14 by default")
    add("--queries", type=int, metavar="N", help="queries in each; 10 by default")
    add("--longest", type=int, metavar="N", help="the most words in an input; 5 by default")
    add("--words", metavar='"dax lug fep"', help="the vocabulary; by default, MiniSCAN's")
    add("--symbols", metavar='"R G B Y"', help="the output symbols")
    add("--prior", help="crp, pitman-yor, fixed or smoothed")
    add("--set", action="append", default=[], metavar="KEY=VALUE", help="change a setting")

    parser = common.add_command(commands, suggest)
    common.add_run_argument(parser)
    add = parser.add_argument
    add("--input", metavar="FILE", required=True, help="one input a line, or a corpus")
    add("--top", type=int, metavar="N", help="list only the N best")
    common.add_reading_options(parser, of_inputs=True)
    parser.set_defaults(set=[], exact=False)


def generate(options: Namespace) -> None:
    """Draw languages from a model's prior, or new pairs or sentences from a run."""
    if options.run is None:
        if options.out is None:
            raise InputError("name a run to draw from, or a folder for new languages with --out")
        _refuse(options, ("count", *OF_TREES), "is for a run, not for new languages")
        _write_languages(options)
        return
    from crpgram.fit import made_from

    _refuse(options, OF_A_MODEL, "is for new languages, so it cannot go with a run")
    fit, count = common.open_run(options), 10 if options.count is None else options.count
    name, settings, _ = made_from(fit)
    if settings["family"] == "tsg":
        trees.print_drawn(fit, count, options)
        return
    if settings["family"] == "outcomes":
        raise InputError("a run on outcomes has no worlds of its own to draw items in", options.run)
    if settings["family"] not in ("instructions", "terms"):
        cause = f"this needs a model of pairs or a tree substitution grammar, not '{name}'"
        raise InputError(cause, options.run)
    _refuse(options, OF_TREES, "is for a tree substitution grammar")
    source: Any = fit.posterior if settings["family"] == "terms" else crpgram.grammars(fit)
    pairs = source.pairs(count, options.seed)
    if options.json:
        common.print_json([{"input": given, "output": meant} for given, meant in pairs])
    else:
        print(*(f"IN: {given} OUT: {meant}".rstrip() for given, meant in pairs), sep="\n")


def suggest(options: Namespace) -> None:
    """Rank inputs by what their answers would teach an instruction run."""
    if options.top is not None and options.top < 1:
        raise InputError(f"--top must be at least 1, not {options.top}")
    from crpgram.corpus.queries import query_words, read_inputs

    fit = common.open_run(options)
    grammars = crpgram.grammars(fit)
    given = {name: getattr(options, name) for name in ("encoding", "format", "columns")}
    inputs = read_inputs(options.input, fit.corpus, False, **given)
    for line, text in inputs:
        try:
            query_words(text, tuple)
        except InputError as error:
            raise InputError(error.cause, options.input, line) from None
    ranked = grammars.suggest([text for _, text in inputs])[: options.top]
    if options.json:
        common.print_json(ranked)
    else:
        print(" bits  input", *(f"{x['bits']:5.2f}  {x['input']}" for x in ranked), sep="\n")


def _write_languages(options: Namespace) -> None:
    from crpgram.output.disk import write_output

    count, folder = 1 if options.languages is None else options.languages, Path(options.out)
    if count < 1:
        raise InputError(f"--languages must be at least 1, not {count}")
    if (folder := folder.expanduser()).exists() and not folder.is_dir():
        raise InputError("this is a file; --out takes a folder", options.out)
    given = _given(options, ("words", "symbols", "prior"))
    prior = crpgram.grammars(
        options.model or "instructions", settings=common.read_settings(options), **given
    )
    languages = prior.languages(count, options.seed, **_given(options, SIZES))
    digits = max(len(str(count)), 3)
    files = {folder / f"language-{n:0{digits}}.txt": x for n, x in enumerate(languages, 1)}
    for path, language in files.items():  # even a language that was drawn earlier may be in use
        is_lost = path.exists() and path.read_bytes() != f"{language}\n".encode()
        if is_lost and not options.overwrite:
            advice = "name another folder, or use --overwrite"
            raise InputError(f"a different file is there already; {advice}", str(path))
    folder.mkdir(parents=True, exist_ok=True)
    for path, language in files.items():
        write_output(path, f"{language}\n", "", True)
    if others := len(set(folder.glob("[!.]*")) - files.keys()):
        common.warn_of([f"{options.out} also holds {others:,} file(s) that were there before"])
    if options.json:
        common.print_json([{"file": str(p), "grammar": x.grammar.rules} for p, x in files.items()])
    else:
        print(f"Wrote {count:,} language{'s' * (count > 1)} to {options.out}")


def _given(options: Namespace, names: tuple[str, ...]) -> dict[str, Any]:
    values = {name: getattr(options, name) for name in names}
    return {k: v for k, v in values.items() if v is not None and v is not False and v != []}


def _refuse(options: Namespace, names: tuple[str, ...], reason: str) -> None:
    for name in _given(options, names):
        raise InputError(f"--{name} {reason}")

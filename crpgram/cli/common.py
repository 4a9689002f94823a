"""The options that several commands share, and how commands print."""

from __future__ import annotations

import json
import sys
import tomllib
import warnings
from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import crpgram
from crpgram.errors import CrpgramWarning, InputError
from crpgram.output.strict_json import finite

if TYPE_CHECKING:
    from crpgram.corpus.kinds import Corpus
    from crpgram.fit import Fit

Commands = Any
"""What `add_subparsers` returns."""


def add_command(commands: Commands, function: Callable[[Namespace], None]) -> ArgumentParser:
    """A command with the function's name and docstring, and with `--json`."""
    text = function.__doc__
    parser = commands.add_parser(function.__name__, help=text, description=text, allow_abbrev=False)
    parser.add_argument("--json", action="store_true", help="print the result as JSON")
    parser.set_defaults(command=function)
    return parser


def add_reading_options(parser: ArgumentParser, of_inputs: bool = False) -> None:
    add = parser.add_argument_group("reading a corpus").add_argument
    add("--format", help="the file's format, where a guess would be unsafe")
    add("--columns", metavar="IN,OUT", help="the columns or keys to read; one alone is text")
    add("--encoding", help="the encoding of files that are not Unicode, such as cp1252")
    if of_inputs:
        return
    add("--target", metavar="FILE", help="outputs, line by line beside the corpus's inputs")
    add("--split", metavar="NAME", help="the part to read, such as train, if there are several")
    add("--skip-broken", action="store_true", help="skip and count broken items")


def reading_options(options: Namespace) -> dict[str, Any]:
    names = ("format", "columns", "target", "encoding", "skip_broken", "split")
    return {name: getattr(options, name) for name in names}


def read_corpus(source: str, options: Namespace) -> Corpus[Any]:
    from crpgram.catalog import corpus_format
    from crpgram.corpus.reading import outcomes_format

    given = reading_options(options)
    model = getattr(options, "model", None)
    if getattr(options, "operations", None) is None:
        given["format"] = given["format"] or corpus_format(model, options.encoding)
    elif not options.target:
        given["format"] = outcomes_format(given["format"])
    return crpgram.read(source, **given)


def add_set_option(parser: ArgumentParser, help: str = "change a setting of the model") -> None:
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE", help=help)


def add_overwrite_option(parser: ArgumentParser) -> None:
    help = "replace a file that crpgram did not write"
    parser.add_argument("--overwrite", action="store_true", help=help)


def add_verbose_option(parser: ArgumentParser) -> None:
    help = "also print the sampler's figures: R-hat, acceptance rates and notes"
    parser.add_argument("--verbose", action="store_true", help=help)


def add_operations_option(parser: ArgumentParser) -> None:
    help = "typed Python functions, of which the meanings behind outcomes are made"
    parser.add_argument("--operations", metavar="FILE.py", help=help)


def add_knowledge_options(parser: ArgumentParser) -> None:
    add_operations_option(parser)
    add = parser.add_argument
    add("--symbols", metavar='"R B"', help="output symbols that the study items don't show")
    add("--lexicon", metavar="FILE", help="known phrases, each with its piece of a term")
    help = "the vowels, for a grammar of syllables; put spaces between phones of several letters"
    add("--vowels", metavar='"aeiou"', help=help)


def read_settings(options: Namespace) -> dict[str, Any]:
    """What `--set` gave. A value is TOML if it reads as such, and otherwise text."""
    settings = {}
    for assignment in options.set:
        key, equals, text = assignment.partition("=")
        if not equals:
            raise InputError(f"--set takes KEY=VALUE, not '{assignment}'")
        try:
            settings[key.strip()] = tomllib.loads(f"value = {text}")["value"]
        except tomllib.TOMLDecodeError:
            settings[key.strip()] = text.strip()
    for name in ("vowels", "lexicon"):
        if getattr(options, name, None) is not None:
            settings[name] = getattr(options, name)
    return settings


def add_run_argument(parser: ArgumentParser) -> None:
    parser.add_argument("run", metavar="RUN", help="a folder written by train --out")
    parser.add_argument("--model", metavar="FILE", help="your Python model that the run is of")
    add_operations_option(parser)


def load_run(options: Namespace) -> Fit:
    return crpgram.load(options.run, options.model, operations=getattr(options, "operations", None))


def open_run(options: Namespace) -> Fit:
    """The saved run, under `--set` and `--exact`, with a warning if it is incomplete."""
    from crpgram.fit import limitations

    fit = load_run(options).using(read_settings(options))
    fit = fit.exact() if options.exact else fit
    warn_of(limitations(fit))
    return fit


def warn_of(messages: list[str]) -> None:
    for message in messages:
        warnings.warn(message, CrpgramWarning, stacklevel=1)


def say(message: str) -> None:
    print(f"crpgram: {message}", file=sys.stderr, flush=True)


def print_json(value: Any) -> None:
    """Print strict JSON, in which a number that is not finite is null."""
    print(json.dumps(finite(value)))

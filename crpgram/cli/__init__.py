"""The `crpgram` command. Results go to stdout; progress, warnings and errors to stderr."""

from __future__ import annotations

import argparse
import functools
import io
import os
import sys
import warnings
from collections.abc import Sequence

from crpgram._version import __version__
from crpgram.cli import asking, bench, learning, process, stimuli, trees
from crpgram.cli.common import say
from crpgram.errors import CrpgramWarning, InputError

BAD_INPUT, INTERRUPTED, BROKEN_PIPE = 2, 130, 141


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command. Without `arguments` it is the process's own, and takes over its signals."""
    parser = argparse.ArgumentParser(
        prog="crpgram",
        description="Bayesian grammar induction with Chinese Restaurant Process caches.",
        epilog="Try: crpgram train miniscan",
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=f"crpgram {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", dest="name")
    for module in (learning, asking, bench, stimuli, trees):
        module.register(commands)
    words = list(sys.argv[1:] if arguments is None else arguments)
    if words and words[0] in commands.choices:  # lets options stand between positional arguments
        options = commands.choices[words[0]].parse_intermixed_args(words[1:])
    else:
        parser.parse_args(words)
        parser.print_help()
        return 0
    if arguments is None:
        process.start_lightly()
        process.leave_on_signals(options)
        if options.command is not learning.inspect:
            process.explain_compiling()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            encoding = None if stream.isatty() else "utf-8"
            stream.reconfigure(encoding=encoding, errors="backslashreplace")
    with warnings.catch_warnings():
        warnings.simplefilter("always", CrpgramWarning)
        say_once = functools.cache(say)
        warnings.showwarning = lambda message, *_: say_once(f"warning: {message}")
        return _run(options)


def _run(options: argparse.Namespace) -> int:
    try:
        options.command(options)
        sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return BROKEN_PIPE
    except (InputError, OSError) as error:
        say(f"error: {error}")
        return BAD_INPUT
    except KeyboardInterrupt:
        say("interrupted")
        return INTERRUPTED
    return 0

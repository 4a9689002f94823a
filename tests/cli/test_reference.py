"""The reference names every command, option, format and bundled model."""

import re
from pathlib import Path

import pytest

from crpgram.cli import main
from crpgram.corpus.formats.table import FORMATS

ROOT = Path(__file__).parents[2]
REFERENCE = (ROOT / "docs" / "reference.md").read_text("utf-8")
NAMED = {word for code in re.findall(r"`([^`\n]+)`", REFERENCE) for word in code.split()}


def help_of(capsys, *command):
    with pytest.raises(SystemExit):
        main([*command, "--help"])
    return capsys.readouterr().out


def test_every_command_and_option_is_in_the_reference(capsys):
    commands = re.findall(r"(?m)^    (\w+)", help_of(capsys))
    options = {x for name in commands for x in re.findall(r"--[a-z-]+", help_of(capsys, name))}
    assert "train" in commands and "--seeds" in options
    assert {*commands, *options} <= NAMED


def test_every_model_and_format_is_in_the_reference():
    models = {path.stem for path in (ROOT / "models").glob("*.*")}
    assert "tsg" in models
    assert {*models, *FORMATS} <= NAMED

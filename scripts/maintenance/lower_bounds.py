"""Install crpgram with the oldest version of each dependency that it allows, and test it.

python scripts/maintenance/lower_bounds.py [--venv FOLDER] [-- PYTEST ARGUMENTS]

Use the oldest supported Python: the oldest versions have no wheels for the newest.
"""

import argparse
import os
import subprocess
import tempfile
import tomllib
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def oldest() -> list[str]:
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    extras = project["optional-dependencies"]
    needed = [*project["dependencies"], *extras["arviz"], *extras["dask"]]
    return [requirement.replace(">=", "==") for requirement in needed]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--venv", type=Path, help="where to make and keep the environment")
    parser.add_argument("tests", nargs="*", help="arguments for pytest")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.venv or Path(scratch)
        venv.create(folder, with_pip=True)
        python = folder / ("Scripts" if os.name == "nt" else "bin") / "python"
        install = [python, "-m", "pip", "install", "--quiet", "--no-compile", "--prefer-binary"]
        subprocess.run([*install, "--editable", f"{ROOT}[test]", *oldest()], check=True)
        tested = subprocess.run([python, "-m", "pytest", "-q", *options.tests], cwd=ROOT)
    raise SystemExit(tested.returncode)


if __name__ == "__main__":
    main()

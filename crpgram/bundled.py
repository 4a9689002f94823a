"""What ships with crpgram: its models, its corpora and its source."""

import hashlib
import os
from functools import cache
from pathlib import Path


def bundled(folder: str) -> Path:
    """`models` or `corpora`: inside an installed package, else beside it in a checkout."""
    package = Path(__file__).resolve().parent
    installed = package / "_bundled" / folder
    return installed if installed.is_dir() else package.parent / folder


def source_digest(module: str = "") -> str:
    """Changes with any edit to the package's code, and is the same wherever it is installed.

    Given a module, it leaves out the other families, which that module never imports.
    """
    return _digest(module.partition("families.")[2].partition(".")[0] if module else None)


@cache
def _digest(family: str | None) -> str:
    digest, package = hashlib.sha256(), os.path.dirname(__file__)
    for folder, inner, files in os.walk(package):
        is_families = folder == os.path.join(package, "families") and family is not None
        inner[:] = sorted(x for x in inner if x[0] != "_" and (x == family or not is_families))
        for name in sorted(name for name in files if name.endswith(".py")):
            digest.update(name.encode() + Path(folder, name).read_bytes())
    return digest.hexdigest()[:16]

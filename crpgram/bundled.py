"""What ships with crpgram: its models, its corpora and its source."""

import hashlib
from functools import cache
from pathlib import Path


def bundled(folder: str) -> Path:
    """`models` or `corpora`: inside an installed package, else beside it in a checkout."""
    package = Path(__file__).resolve().parent
    installed = package / "_bundled" / folder
    return installed if installed.is_dir() else package.parent / folder


@cache
def source_digest() -> str:
    """Changes with any edit to the package's code, and is the same wherever it is installed."""
    package = Path(__file__).parent
    files = sorted(set(package.rglob("*.py")) - set(package.glob("_bundled/*/*")))
    return hashlib.sha256(b"".join(map(Path.read_bytes, files))).hexdigest()[:16]

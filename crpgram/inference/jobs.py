"""How many threads or processes to use."""

from __future__ import annotations

from crpgram.inference.settings import require_whole


def count_jobs(jobs: int | None) -> int:
    """The number asked for, or else one for each core that the process may use, by its quota."""
    if jobs is not None:
        require_whole("jobs", jobs, 1)
        return int(jobs)
    from joblib import cpu_count

    return cpu_count()

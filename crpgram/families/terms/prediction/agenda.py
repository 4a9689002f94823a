"""The search's edges, and the queue in which they wait for a place in a span's beam."""

from __future__ import annotations

import numpy as np

from crpgram.kit.compiled.jit import Record, Records, record, routine

EDGE = record(
    weight=np.float64,  # of its best derivation, without the choice of its own head
    merit=np.float64,
    head=np.int32,  # among the sentence's heads
    pattern=np.int32,
    taken=np.int32,  # how many arguments it has so far
    row=np.int32,  # the opening for the next
    earlier=np.int32,  # the growing edge that it extends
    argument=np.int32,  # the complete edge that it added
    as_filler=np.float64,  # that edge's probability in its slot
    is_rough=np.bool_,  # it is complete, but its arguments' neighbours are not yet weighed
    digest=np.int64,  # of the term so far. A clash could only cost the search a candidate.
)
"""A node with some or all of its arguments, over a span."""


@routine
def push(queue: Records, size: int) -> int:
    """Take the edge written at `queue[size + 1]` into the heap. Returns the new size.

    The best edge is `queue[1]`, and `queue[0]` is spare. A full queue loses a poor edge.
    """
    queue[0] = queue[size + 1]
    size = min(size + 1, len(queue) - 2)
    at = size
    while at > 1 and queue[at // 2].merit < queue[0].merit:
        queue[at] = queue[at // 2]
        at //= 2
    queue[at] = queue[0]
    return size


@routine
def pop(queue: Records, size: int) -> Record:
    """The best edge, which the next `push` overwrites. The size is then one less."""
    queue[0] = queue[1]
    at = 1
    while 2 * at < size:
        child = 2 * at
        if child + 1 < size and queue[child + 1].merit > queue[child].merit:
            child += 1
        if queue[child].merit <= queue[size].merit:
            break
        queue[at] = queue[child]
        at = child
    queue[at] = queue[size]
    return queue[0]

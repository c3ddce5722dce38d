"""How much memory the host, or the container that we run in, has left."""

from contextlib import suppress
from pathlib import Path

import psutil

# The limit, the use and the statistic for reclaimable cache, in version 2 and version 1 of Linux control groups.
_CONTROL_FILES = (
    ("memory.max", "memory.current", "memory.stat", "inactive_file"),
    ("memory/memory.limit_in_bytes", "memory/memory.usage_in_bytes", "memory/memory.stat", "total_inactive_file"),
)


def free_host_memory(control_groups: Path = Path("/sys/fs/cgroup")) -> int:
    free = psutil.virtual_memory().available
    for *names, cache in _CONTROL_FILES:
        with suppress(OSError, ValueError):  # no such group, or the limit reads "max"
            limit, used, statistics = ((control_groups / name).read_text() for name in names)
            reclaimable = dict(line.split() for line in statistics.splitlines()).get(cache, "0")
            free = min(free, int(limit) - int(used) + int(reclaimable))
    return max(free, 0)

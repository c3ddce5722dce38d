"""How much memory this process can still take: on the host, in its container or job, and under its own limit."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

import psutil

from swarmtext.backends.cpu.threads import THREADS

# By the controller's name in versions 2 and 1 of Linux control groups: the limit, the use, and the reclaimable cache.
_CONTROL_FILES = {
    "": ("memory.max", "memory.current", ("active_file", "inactive_file")),
    "memory": ("memory.limit_in_bytes", "memory.usage_in_bytes", ("total_active_file", "total_inactive_file")),
}
# Address space that the libraries, and each thread with its buffers, map without using.
_MAPPED_BYTES = (600 + 110 * THREADS) * 2**20


def free_host_memory(root: Path = Path("/")) -> int:
    return max(0, min(psutil.virtual_memory().available, *_free_in_groups(root), _free_address_space()))


def _free_in_groups(root: Path) -> Iterator[int]:
    """Every group above ours limits us too. A container may see its own group at the top, whatever its path says."""
    with suppress(OSError):  # not Linux
        for line in (root / "proc/self/cgroup").read_text().splitlines():
            _, controller, path = line.split(":", 2)
            if controller in _CONTROL_FILES:
                *names, caches = _CONTROL_FILES[controller]
                own = PurePosixPath(path.lstrip("/"))
                for group in (root / "sys/fs/cgroup" / controller / part for part in (own, *own.parents)):
                    with suppress(OSError, ValueError):  # no such group, or the limit reads "max"
                        limit, used = (int((group / name).read_text()) for name in names)
                        statistics = dict(map(str.split, (group / "memory.stat").read_text().splitlines()))
                        yield limit - used + sum(int(statistics.get(cache, 0)) for cache in caches)


def _free_address_space() -> int:
    """What `ulimit -v` leaves, which some job schedulers set."""
    process = psutil.Process()
    limit = process.rlimit(psutil.RLIMIT_AS)[0] if hasattr(process, "rlimit") else -1
    memory = process.memory_info()
    return limit - max(memory.vms, memory.rss + _MAPPED_BYTES) if limit > 0 else 2**63

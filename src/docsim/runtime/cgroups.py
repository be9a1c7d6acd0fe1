"""The limits that Linux's control groups set for this process, in version 1 and in version 2."""

import math
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

_MOUNT, _MEMBERSHIP = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")


def core_quotas() -> Iterator[int]:
    """Each group's quota of processor time, rounded up to whole cores."""
    for controller, files in (("", ["cpu.max"]), ("cpu", ["cpu.cfs_quota_us", "cpu.cfs_period_us"])):
        for group in _groups(controller):
            with suppress(OSError, ValueError):  # No such file, or a quota of "max".
                quota, period = (int(word) for name in files for word in (group / name).read_text().split())
                if quota > 0:  # Version 1 has -1 for none.
                    yield math.ceil(quota / period)


def spare_memory() -> Iterator[int]:
    """What each group's limit leaves, in bytes. Cached files give way, so they do not count as used."""
    for controller, limit, used in (("", "memory.max", "anon"), ("memory", "memory.limit_in_bytes", "total_rss")):
        for group in _groups(controller):
            with suppress(OSError, ValueError):
                counts = dict(line.split() for line in (group / "memory.stat").read_text().splitlines())
                yield int((group / limit).read_text()) - int(counts.get(used, "0"))


def _groups(controller: str) -> set[Path]:
    """The folders of this process's group and of those above it, whose limits bind it too. Version 2 is "".

    A container sees its own group at the top of the mount, whatever path it is told that the group has.
    """
    folders = {_MOUNT / controller}
    with suppress(OSError, ValueError):
        for line in _MEMBERSHIP.read_text().splitlines():
            _, controllers, path = line.split(":", 2)
            if controller in controllers.split(","):
                own = PurePosixPath(path.lstrip("/"))
                folders |= {
                    _MOUNT / name / group for name in (controller, controllers) for group in (own, *own.parents)
                }
    return folders

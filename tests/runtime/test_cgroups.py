import os

import pytest

from docsim.runtime import cgroups
from docsim.runtime.system import available_bytes
from docsim.runtime.workers import available_cores


def first_version(folder, quota):
    return {f"{folder}/cpu.cfs_quota_us": quota, f"{folder}/cpu.cfs_period_us": 100_000}


@pytest.fixture
def machine(tmp_path, monkeypatch):
    def make(membership, files):
        for name, content in {**files, "own": membership}.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(f"{content}\n")

    monkeypatch.setattr(cgroups, "_MOUNT", tmp_path)
    monkeypatch.setattr(cgroups, "_MEMBERSHIP", tmp_path / "own")
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64), raising=False)
    return make


@pytest.mark.parametrize(
    ("membership", "files", "cores"),
    [
        ("4:cpu,cpuacct:/docker/abc", first_version("cpu", 250_000), 3),
        ("4:cpu,cpuacct:/a/b", first_version("cpu,cpuacct/a", 400_000) | first_version("cpu,cpuacct/a/b", -1), 4),
        ("4:cpu:/\n3:cpuset:/a", first_version("cpu", -1) | first_version("cpu/a", 100_000), 64),
        ("0::/", {"cpu.max": "50000 100000"}, 1),
        ("0::/a/b/c", {"a/cpu.max": "200000 100000", "a/b/cpu.max": "800000 100000", "a/b/c/cpu.max": "max 1000"}, 2),
        ("", {}, 64),
    ],
)
def test_the_least_quota_above_the_process_counts(machine, membership, files, cores):
    machine(membership, files)
    assert available_cores() == cores


@pytest.mark.parametrize(
    ("membership", "files"),
    [
        ("0::/a/b", {"a/memory.max": 5000, "a/memory.stat": "anon 1000\nfile 3000"}),
        ("5:memory:/docker/abc", {"memory/memory.limit_in_bytes": 5000, "memory/memory.stat": "total_rss 1000"}),
    ],
)
def test_memory_is_what_the_limit_leaves(machine, membership, files):
    machine(membership, files)
    assert available_bytes() == 4000

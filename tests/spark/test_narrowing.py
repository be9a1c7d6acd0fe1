"""What travels comes back as it was, in as many bits as a plain count says."""

import numpy as np
import pytest

from docsim.spark.narrowing import narrowed, widened

pytestmark = pytest.mark.kernels


def sent_and_back(content):
    sent = b"".join(narrowed(memoryview(content)))
    assert widened(np.frombuffer(sent, np.uint8).copy(), len(content)).tobytes() == bytes(content)
    return len(sent)


@pytest.mark.parametrize("seed", range(30))
def test_blocks_of_any_widths(seed):
    chance = np.random.default_rng(seed)
    widths = chance.choice([0, 1, 7, 19, 31, 32], (20, 1, 2))
    halves = chance.integers(0, 2**32 - 2**widths + 1) + chance.integers(0, 2**widths, (20, 128, 2))
    bits = sum(int(spread).bit_length() for spread in np.ptp(halves, axis=1).ravel())
    content = halves.astype(np.uint32).tobytes()
    assert sent_and_back(content) == 16 * bits + 16 + 10 * 20
    sent_and_back(memoryview(b"?" + content)[1 : -chance.integers(1, 1024)])  # Neither aligned nor of whole words.


def test_what_would_not_shrink_goes_as_it_is():
    assert [sent_and_back(np.random.default_rng(0).bytes(size)) for size in (0, 5, 9999)] == [0, 5, 9999]
    assert sent_and_back(bytes(1 << 14)) < 200

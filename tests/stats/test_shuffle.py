import numpy as np
import pytest

from kerdaa_cli.stats.permutation import shuffle


@pytest.mark.parametrize(("levels", "blocks"), [(2, 1), (3, 5), (2000, 1), (2000, 7)])
@pytest.mark.parametrize("rare", [0, np.inf])
def test_rows_are_in_the_order_of_their_random_numbers(monkeypatch, levels, blocks, rare):
    """With 2,000 values, the shorter keys tie in most rows."""
    monkeypatch.setattr(shuffle, "RARE_TIES", rare)
    values, codes = np.arange(2000) % levels, np.arange(2000) * blocks // 2000
    numbers = np.random.PCG64(7).random_raw((20, 2000)) << np.uint64((blocks - 1).bit_length())
    expected = np.empty((20, 2000), dtype=int)
    for block in range(blocks):
        own = codes == block
        expected[:, own] = values[own][np.argsort(numbers[:, own], axis=1)]
    assert np.array_equal(shuffle.Shuffle(values, codes, 19, 7).rows(3, 20), expected[3:])

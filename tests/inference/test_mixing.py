import numpy as np
import pytest

from crpgram.inference.mixing import rhat_and_ess


@pytest.mark.parametrize("chains", [1, 2, 4])
@pytest.mark.parametrize("length", [8, 11, 40, 301])
def test_the_figures_are_those_of_arviz(rng, chains, length):
    from arviz_stats.base import array_stats

    for memory, offset, digits in np.ndindex(4, 2, 2):
        draws = rng.normal(size=(chains, length))
        for sweep in range(1, length):
            draws[:, sweep] += (-0.6, 0, 0.7, 0.99)[memory] * draws[:, sweep - 1]
        draws = np.round(draws + offset * np.arange(chains)[:, None], 5 * digits)
        rhat, ess = rhat_and_ess(draws)
        assert ess == pytest.approx(array_stats.ess(draws))
        assert rhat == (pytest.approx(array_stats.rhat(draws)) if chains > 1 else None)


def test_undefined_figures():
    assert rhat_and_ess(np.ones((4, 50))) == (None, None)
    assert rhat_and_ess(np.arange(12.0).reshape(4, 3)) == (None, None)
    rhat, ess = rhat_and_ess(np.ones((2, 50)) * [[1], [2]])
    assert rhat == np.inf
    assert ess < 4

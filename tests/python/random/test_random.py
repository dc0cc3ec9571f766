"""Bulk draws: known answers, and chi-square tests against SciPy with fixed seeds."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import stats

from amorpha.random import Streams

SAMPLERS = {
    "bits": (),
    "uniform": (),
    "normal": (),
    "integers": (3 << 61,),
    "binomial": (10**6, 0.3),
    "roulette": ([1, 0, 2, 5],),
}


def threefry(counter, key):
    """Threefry-2x64-20 from its paper."""
    mask = 2**64 - 1
    keys = (*key, key[0] ^ key[1] ^ 0x1BD11BDAA9FC1A22)
    x0, x1 = (counter[0] + keys[0]) & mask, (counter[1] + keys[1]) & mask
    for step in range(20):
        turn = (16, 42, 12, 31, 16, 32, 24, 21)[step % 8]
        x0 = (x0 + x1) & mask
        x1 = ((x1 << turn | x1 >> (64 - turn)) & mask) ^ x0
        if step % 4 == 3:
            u = step // 4 + 1
            x0, x1 = (x0 + keys[u % 3]) & mask, (x1 + keys[(u + 1) % 3] + u) & mask
    return x0, x1


def chance(values, distribution, bins=100):
    """The p-value of the counts in bins of about equal probability."""
    edges = np.unique(distribution.ppf(np.r_[1e-4, np.linspace(0, 1, bins + 1)[1:-1], 1 - 1e-4]))
    edges = edges[distribution.sf(edges) > 2e-5]
    expected = np.diff(np.r_[0, distribution.cdf(edges), 1]) * values.size
    found = np.bincount(np.searchsorted(edges, values.ravel()), minlength=len(expected))
    return stats.chisquare(found, expected).pvalue


def test_draws_are_keyed_by_item_phase_and_count(device):
    assert threefry((0, 0), (0, 0)) == (0xC2B6E3A8C2C69865, 0x6F81ED42F350084D)
    seed = 2**64 - 5
    streams = Streams(seed, 3, phase=2, device=device)
    found = np.column_stack([streams.bits(), streams.bits(draws=3)])
    expected = [[threefry((6 + i, c), (0, seed))[0] for c in range(1, 5)] for i in range(3)]
    assert found.tolist() == expected


def test_phases_are_consecutive_blocks_of_one_seeds_streams():
    """So they share no stream if their sizes are equal, and may otherwise."""
    phases = np.concatenate([Streams(7, 10, phase=phase).bits(draws=4) for phase in range(3)])
    assert len(np.unique(phases)) == phases.size
    assert_array_equal(phases, Streams(7, 30).bits(draws=4))


@pytest.mark.parametrize("name", SAMPLERS)
def test_saved_counts_repeat_the_draws_on_any_device(name, device):
    first = Streams(1, 5000, threads=1)
    first.normal()
    second = Streams(1, 5000, device=device, threads=3)
    second.counts = first.counts
    draws = [getattr(streams, name)(*SAMPLERS[name], draws=9) for streams in (first, second)]
    assert_array_equal(*draws)
    assert_array_equal(first.counts, second.counts)
    assert len(np.unique(draws[0])) > 2


@pytest.mark.parametrize("shape", [(1, 400_000), (400_000, 1)], ids=["one stream", "many"])
def test_uniform_normal_and_integers(shape):
    streams = Streams(2, shape[0])
    assert chance(streams.uniform(draws=shape[1]), stats.uniform()) > 1e-3
    assert chance(streams.normal(draws=shape[1]), stats.norm()) > 1e-3
    assert chance(streams.integers(7, draws=shape[1]), stats.randint(0, 7)) > 1e-3
    # A plain remainder would favour the lower two thirds by 3 to 2.
    assert chance(streams.integers(3 << 61, draws=shape[1]) / (3 << 61), stats.uniform()) > 1e-3


@pytest.mark.parametrize(
    ("trials", "p"),
    [
        (1, 0.5),
        (30, 0.03),  # The original programs would take a Poisson here.
        (5000, 1e-5),
        (19, 0.5),
        (20, 0.5),
        (1000, 0.00999),
        (1000, 0.01),
        (100, 0.8),
        (100, 0.999),
        (10**6, 0.3),
        (10**12, 3e-12),
        (10**12, 2e-11),
        (10**12, 0.5),
    ],
)
def test_binomial(trials, p):
    values = Streams(3, 1000).binomial(trials, p, draws=1000)
    assert chance(values, stats.binom(trials, p)) > 1e-3


def test_binomial_at_its_limits():
    streams = Streams(4, 100_000)
    assert not streams.binomial(0, 0.5).any()
    assert not streams.binomial(10**15, 0).any()
    assert (streams.binomial(10**15, 1) == 10**15).all()
    assert chance(streams.binomial(10**15, 0.5), stats.norm(5e14, 0.5 * 10**7.5)) > 1e-3


@pytest.mark.parametrize("scale", [1, 3e307, 5e-324])
def test_roulette(scale):
    weights = np.array([0, 1, 5, 0, 2, 4, 0])
    counts = np.bincount(Streams(5, 200_000).roulette(weights * scale), minlength=7)
    assert not counts[weights == 0].any()
    assert stats.chisquare(counts[weights > 0], weights[weights > 0] / 12 * 200_000).pvalue > 1e-3


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda s: s.integers(0), "bound is 0"),
        (lambda s: s.integers(2.5), "must be an integer"),
        (lambda s: s.uniform(draws=-1), "draws is -1"),
        (lambda s: s.binomial(5, np.nan), "p is nan"),
        (lambda s: s.binomial(10**15 + 1, 0.5), "trials"),
        (lambda s: s.roulette([1, -1]), "weight 1 is -1"),
        (lambda s: s.roulette([]), "no weight is positive"),
        (lambda s: s.roulette([[1, 2]]), "one axis"),
        (lambda s: setattr(s, "counts", [1, 2]), "3 integers"),
        (lambda _: Streams(-1), "seed is -1"),
        (lambda _: Streams(1, -1), "items is -1"),
        (lambda _: Streams(1, phase=-1), "phase is -1"),
    ],
)
def test_bad_arguments_draw_nothing(call, message):
    streams = Streams(1, 3)
    with pytest.raises(ValueError, match=message):
        call(streams)
    assert not streams.counts.any()


@pytest.mark.gpu
@pytest.mark.parametrize("name", ["torch", "cupy"])
def test_draws_can_stay_on_the_gpu(name):
    library = pytest.importorskip(name)
    weights = library.ones(4, **({"device": "cuda"} if name == "torch" else {}))
    found = Streams(6, 100, like=weights).roulette(weights, draws=2)
    assert found.device == weights.device
    assert found.tolist() == Streams(6, 100).roulette([1, 1, 1, 1], draws=2).tolist()

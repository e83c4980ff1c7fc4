"""The course's results, as properties of the functions in docs/theory.md."""

import itertools
import math

import numpy as np
import pytest
import torch
from scipy import integrate, stats

from fewbits.evaluation.information import cross_entropy, entropy, kl_divergence, mutual_information
from fewbits.image.networks.layers import box_sample
from fewbits.image.networks.priors import FLOOR, Context, Factorised
from fewbits.image.networks.vae import VAE

CONFIG = {"transform": "conv", "prior": "factorised", "channels": 1, "z_channels": 2}
CONFIG |= {"width": 4, "prior_width": 4, "prior_radius": 1}


def test_known_values():
    assert entropy(np.array([2, 1, 1, 0])) == 1.5
    assert cross_entropy(np.array([1, 0]), np.array([1, 3])) == 2
    assert kl_divergence(np.array([1, 1]), np.array([1, 0])) == math.inf
    assert mutual_information(np.eye(4)) == 2
    assert mutual_information(np.outer([1, 2], [3, 4, 5])) == pytest.approx(0, abs=1e-12)


def test_kl_divergence_is_never_negative():
    rng = np.random.default_rng(0)
    for _ in range(300):
        p, q = rng.dirichlet(np.full(rng.integers(2, 20), 0.5), size=2)
        assert kl_divergence(p, q) > 0 == kl_divergence(p, p)
        assert kl_divergence(p, q) == pytest.approx(stats.entropy(p, q, base=2))


def test_both_forms_of_the_data_processing_inequality():
    rng = np.random.default_rng(0)
    for _ in range(60):
        sizes = rng.integers(2, 6, size=4)
        joint = rng.dirichlet(np.ones(sizes[0]))
        for before, after in itertools.pairwise(sizes):
            joint = joint[..., None] * rng.dirichlet(np.full(after, 0.4), size=before)
        shared = {
            pair: mutual_information(np.einsum(joint, range(4), pair))
            for pair in itertools.combinations(range(4), 2)
        }
        for i, j, k in itertools.combinations(range(4), 3):
            assert shared[i, k] <= shared[i, j] + 1e-12  # Eq. 9
            assert shared[i, k] <= shared[j, k] + 1e-12  # Eq. 10


@pytest.mark.parametrize("sigma", [0.05, 0.7, 3.0, 90.0])
def test_eq_6_is_the_integral_of_the_gaussian(sigma):
    z = torch.tensor([-40000, -7.3, -1, -0.2, 0, 0.5, 2.4, 11], dtype=torch.float64)
    bits = Factorised(1, 2, 1).bits(z, z * 0, z * 0 + math.log(sigma))
    masses = [integrate.quad(stats.norm(0, sigma).pdf, at - 0.5, at + 0.5)[0] for at in z.tolist()]
    assert (2**-bits - FLOOR).tolist() == pytest.approx(masses, abs=1e-10)


@pytest.mark.parametrize("prior", [Factorised, Context])
def test_a_prior_sums_to_one_and_has_gradients_in_its_tails(prior):
    z = torch.arange(-400.0, 401, requires_grad=True)
    bits = prior(1, 2, 1).bits(z, torch.tensor(0.3), torch.tensor(1.0))
    bits.sum().backward()
    assert (2**-bits).sum().item() == pytest.approx(1, abs=1e-3)
    assert z.grad.isfinite().all()


@pytest.mark.parametrize("beta", [0.03, 1.0, 7.0])
@pytest.mark.parametrize("seed", range(3))
@torch.no_grad()
def test_the_elbo_is_the_loss_up_to_scale_and_a_constant(beta, seed):
    torch.manual_seed(seed)
    vae, gain, x = VAE(CONFIG | {"beta": beta}), torch.ones(()), torch.rand(1, 1, 16, 16)
    torch.manual_seed(9)
    distortion, rate = vae.loss(x, gain, done=0)
    torch.manual_seed(9)
    z = box_sample(vae.analyse(x, gain))
    # R is in bits, so the likelihood's variance is β / (2 ln 2). The box posterior has log q = 0.
    variance = beta / (2 * math.log(2))
    likelihood = stats.norm(vae.transform.synthesise(z, gain), variance**0.5).logpdf(x).sum()
    prior = np.log(stats.norm.cdf(z + 0.5) - stats.norm.cdf(z - 0.5)).sum()
    constant = -x.numel() / 2 * math.log2(2 * math.pi * variance)
    expected = -(distortion + beta * rate).item() / beta + constant
    assert (likelihood + prior) / math.log(2) == pytest.approx(expected, rel=1e-4)

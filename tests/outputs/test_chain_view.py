"""emcee and ArviZ read the stored chain, in every state of a run."""

import h5py
import numpy as np
import pytest

emcee = pytest.importorskip("emcee")
arviz = pytest.importorskip("arviz")
# The toy's fields, unlike its chain, have no named axes.
pytestmark = pytest.mark.filterwarnings("ignore:The .phony_dims. kwarg")

DECK = """
    solver = "toy"
    seed = 5
    [toy]
    steps = 6
    burn_in = 2
"""


def check_views(result, draws):
    chain, derived, log_prob = (result.read(f"/mcmc/{name}") for name in ("chain", "derived", "log_prob"))
    assert chain.shape == (draws, 4, 3)
    assert (chain >= 1).all()

    backend = emcee.backends.HDFBackend(str(result.path), read_only=True)
    assert backend.shape == (4, 3)
    assert backend.iteration == draws
    if draws:
        np.testing.assert_array_equal(backend.get_chain(), chain)
        np.testing.assert_array_equal(backend.get_log_prob(), log_prob)
        np.testing.assert_array_equal(backend.get_last_sample().coords, chain[-1])
        np.testing.assert_array_equal(backend.accepted / backend.iteration, 0.25)

    with arviz.rc_context({"data.load": "eager"}):
        data = arviz.from_netcdf(result.path)
    assert dict(data.posterior["beta"].sizes) == {"draw": draws, "chain": 4, "beta_dim_0": 2}
    np.testing.assert_array_equal(data.posterior["draw"], np.arange(draws))
    np.testing.assert_array_equal(data.posterior["mu"], chain[..., 0])
    np.testing.assert_array_equal(data.posterior["beta"], chain[..., 1:])
    np.testing.assert_array_equal(data.posterior["cov"], derived.reshape(draws, 4, 2, 2))
    np.testing.assert_array_equal(data.sample_stats["lp"], log_prob)
    return data


def test_finished_and_lengthened(toy):
    result = toy.run(DECK)
    summary = arviz.summary(check_views(result, 6), round_to="none")
    assert summary["mean"]["beta[1]"] == pytest.approx(result.read("/mcmc/chain")[..., 2].mean())
    assert result["columns"] == ["cov[0,0]", "cov[0,1]", "cov[1,0]", "cov[1,1]"]
    check_views(toy.resume(result, set={"toy.steps": 9}), 9)


def test_the_views_store_nothing(toy):
    with h5py.File(toy.run(DECK).path) as file:
        for name in ("posterior/mu", "posterior/beta", "posterior/cov", "sample_stats/lp"):
            assert file[name].is_virtual


@pytest.mark.parametrize("share", [0, 0.6], ids=["in burn-in", "while sampling"])
def test_interrupted_and_resumed(toy, share):
    _, writes = toy.count_writes(DECK)
    fault = toy.fault("term", writes[int(share * len(writes))])
    stopped = toy.run(DECK, "--checkpoint-every=0", env=fault, status=143)
    assert (0 < stopped["draws"] < 6) == (share > 0)
    assert stopped["thin"] == (7 if share > 0 else 0)
    check_views(stopped, stopped["draws"])
    check_views(toy.resume(stopped), 6)

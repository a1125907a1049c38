"""Each switch that undoes a departure from the paper takes effect, and keeps the mask's meaning."""

import numpy as np
import pytest
import torch

from ntkg.core.forecaster import Sizes
from ntkg.data.example import running_example
from ntkg.data.history import History
from ntkg.data.queries import queries_of
from ntkg.lsgat.graphs import computation_graph
from ntkg.lsgat.model import LSGAT
from ntkg.lsgat.settings import LSGATSettings

SWITCHES = ["self_edges", "fading", "damped_gru", "layer_norms", "scale_factors"]
FACTS = running_example()
QUERIES, ANSWERS = queries_of(FACTS.take(FACTS.time == 6))
HISTORY = History(FACTS).as_of(6)


def model_without(*switches):
    torch.manual_seed(0)
    settings = LSGATSettings(width=8).changed(dict.fromkeys(switches, False))
    return LSGAT(Sizes.of(FACTS.names), settings).eval()


def forecast(model, history=HISTORY, mask=None):
    everyone = np.arange(model.sizes.entities)
    graph = computation_graph(history, 6, everyone, model.settings)
    return model.network.log_probs(model.network(graph, QUERIES, np.zeros(len(everyone)), mask))


@pytest.mark.parametrize("switch", SWITCHES)
def test_a_switch_changes_the_forecast(switch):
    assert (forecast(model_without(switch)) - forecast(model_without())).abs().max() > 1e-3


@pytest.mark.parametrize("switch", SWITCHES)
def test_a_zero_in_the_mask_still_deletes_its_fact(switch):
    model = model_without(switch)
    for row in range(10):
        mask = (1 - torch.eye(10)[row]).requires_grad_()
        masked = forecast(model, mask=mask)
        torch.testing.assert_close(masked, forecast(model, HISTORY.without(np.arange(10) == row)))
        assert torch.autograd.grad(masked[0, 0], mask)[0].isfinite().all()


def test_it_learns_and_explains_with_every_switch_off():
    model = model_without(*SWITCHES)
    (optimizer,) = model.optimizers()
    before = model.loss(QUERIES, ANSWERS, HISTORY).item()
    for _ in range(5):
        optimizer.zero_grad()
        model.loss(QUERIES, ANSWERS, HISTORY).backward()
        optimizer.step()
    assert model.loss(QUERIES, ANSWERS, HISTORY).item() < before

    evidence = model.evidence(QUERIES[np.arange(1)], int(ANSWERS[0]), HISTORY)
    assert evidence and all(0 <= piece.weight <= 1 for piece in evidence)

"""Where facts join two sorts of entity, PathSum finds new answers through peers."""

import numpy as np
import pandas as pd
import pytest

import ntkg
from ntkg.app.model import Model
from ntkg.data.history import History
from ntkg.data.queries import queries_of
from ntkg.evaluation.scoring import scored


def purchases():
    """Each customer buys, once each and in a random order, the twelve goods of one taste."""
    rng = np.random.default_rng(0)
    rows = [
        (f"customer {customer}", "buys", f"good {customer % 10}.{good}", step)
        for customer in range(100)
        for good, step in enumerate(rng.permutation(40)[:12])
    ]
    return pd.DataFrame(rows, columns=["subject", "predicate", "object", "time"])


@pytest.fixture(scope="module")
def model():
    return ntkg.fit(purchases(), updates=40, progress=False)


def test_the_third_hop_finds_what_peers_have_bought(model):
    short = ntkg.fit(purchases(), updates=40, three_steps=False, progress=False)
    assert ntkg.evaluate(model).hits10 > 0.9 > 0.4 > ntkg.evaluate(short).hits10


def test_a_path_of_three_facts_joins_up_and_is_earlier(model):
    forecast = model.predict(subject="customer 7", predicate="buys", time=20)
    explanation = forecast.explain()
    own, shared, last = explanation.evidence[0].facts
    assert own.subject == "customer 7" != shared.subject == last.subject
    assert own.object == shared.object != last.object == explanation.entity
    assert max(own.time, shared.time, last.time) < 20
    weights = [piece.weight for piece in explanation.evidence]
    assert sum(weights) == pytest.approx(explanation.probability, rel=1e-5)


def test_later_facts_change_no_path_of_three(model):
    facts = model.data.facts
    queries, _ = queries_of(facts.take((facts.time == 20) | (facts.time == 39)))
    ((rows, whole),), ((_, cut),) = (
        scored(model.forecaster, queries, History(held))
        for held in (facts, facts.take(facts.time < 20))
    )
    early = queries.time[rows] == 20
    np.testing.assert_allclose(cut[early], whole[early], atol=1e-5, rtol=0)
    assert np.abs(cut - whole)[~early].max() > 0.1


def test_the_third_hop_is_left_out_where_two_reach_the_answers(model):
    assert model.forecaster.statistics().third_hop.all()
    assert not ntkg.fit("demo", updates=1, progress=False).forecaster.statistics().third_hop.any()


def test_a_predicate_that_comes_after_training_gets_no_third_hop(model):
    later = Model(model.forecaster, model.data, model.run)
    later.observe(purchases().head(1).assign(predicate="returns", time=40))
    assert later.forecaster.statistics().third_hop.tolist() == [True, True, False, False]

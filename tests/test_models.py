"""What must hold for every model: repeatable runs, faithful files and honest evidence."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from kinds import CITING, WALKERS, small

import ntkg
from ntkg.core.forecaster import BUILT_IN
from ntkg.evaluation.metrics import evaluate_model

DATA = ntkg.load("demo")
FACTS = DATA.facts
STATED = {str(FACTS.named(row)) for row in range(len(FACTS))}


def brief_fit(name, **options):
    changes = {"width": 16, "window": 4, "snapshots": 1} if name == "lsgat" else small(name)
    return ntkg.fit(DATA, name, updates=12, progress=False, **changes, **options)


fitted = cache(brief_fit)


def forecast_of(model, row, **options):
    fact = FACTS.named(row)
    known = {"subject": fact.subject} if row % 2 else {"object": fact.object}
    return model.predict(predicate=fact.predicate, aux=fact.aux, time=fact.time, **known, **options)


def answers(model):
    return [forecast_of(model, row, top=3).to_list() for row in range(3000, 3004)]


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("name", list(BUILT_IN))
def test_the_same_seed_gives_the_same_result(name, threads):
    assert answers(brief_fit(name, threads=threads)) == answers(brief_fit(name, threads=threads))


def test_searching_ahead_on_a_second_thread_changes_no_forecast():
    one, two = (forecast_of(brief_fit("pathsum", threads=threads), 3000) for threads in (1, 2))
    np.testing.assert_allclose(two.probabilities, one.probabilities, atol=2e-3)


@pytest.mark.parametrize("name", list(BUILT_IN))
def test_a_saved_model_gives_the_same_forecasts(name, tmp_path):
    fitted(name).save(tmp_path / "model.ntkg")
    assert answers(ntkg.load_model(tmp_path / "model.ntkg")) == answers(fitted(name))


@pytest.mark.parametrize("name", list(BUILT_IN))
def test_predict_gives_the_probabilities_that_evaluate_ranks_by(name):
    model, first = fitted(name), FACTS.count_before(DATA.test_from)
    ranks = evaluate_model(model.forecaster, DATA, model.history, filter="raw").ranks["rank"]
    for row in range(first, len(FACTS), 15):
        found = forecast_of(model, row).probabilities
        answer = (FACTS.subject, FACTS.object)[row % 2][row]
        assert (
            pd.Series(found).rank(ascending=False)[answer] == ranks[2 * (row - first) + 1 - row % 2]
        )


def test_every_mtpath_path_is_real_connected_and_back_in_time():
    lengths = set()
    for row in range(0, len(FACTS), 257):
        forecast = forecast_of(fitted("mtpath"), row, top=4)
        for entity in forecast.to_frame().entity:
            for path in forecast.explain(entity).evidence:
                here = forecast.question.subject or forecast.question.object
                for fact in path.facts:
                    assert str(fact) in STATED and here in (fact.subject, fact.object)
                    here = fact.object if here == fact.subject else fact.subject
                times = [fact.time for fact in path.facts]
                assert here == entity and times == sorted(times, reverse=True)
                assert all(time < forecast.question.time for time in times)
                lengths.add(len(times))
    assert lengths == {0, 1, 2, 3}


@pytest.mark.parametrize("name", list(BUILT_IN))
@settings(max_examples=12, deadline=None, derandomize=True)
@given(data=st.data())
def test_weights_add_up_to_the_probability_and_probabilities_to_one(name, data):
    model, entity = fitted(name), st.sampled_from(list(FACTS.names.entities))
    shapes = [("subject",), ("object",), ("subject", "object")][
        : 2 + model.forecaster.answers_roles
    ]
    known = {position: data.draw(entity) for position in data.draw(st.sampled_from(shapes))}
    forecast = model.predict(
        predicate=data.draw(st.sampled_from(list(FACTS.names.predicates))),
        aux={"cargo": data.draw(st.lists(entity, max_size=2))},
        ask="cargo" if len(known) == 2 else None,
        time=FACTS.clock.label(data.draw(st.integers(-2, 70) | st.just(50_000))),
        top=3,
        **known,
    )
    total = forecast.probabilities.sum()
    assert total < 1 + 1e-5 and (total > 1 - 1e-5 or name in WALKERS)  # a beam drops some
    for answer in [*forecast.to_frame().entity, data.draw(entity)]:
        explanation = forecast.explain(answer)
        weights = [piece.weight for piece in explanation.evidence]
        if name == "lsgat":  # its weights are the values of a mask
            assert weights and all(0 <= weight <= 1 for weight in weights)
        elif name in CITING:
            assert sum(weights) == pytest.approx(explanation.probability, rel=1e-5)
        assert weights == sorted(weights, reverse=True)
        for fact in (fact for piece in explanation.evidence for fact in piece.facts):
            assert str(fact) in STATED and fact.time < forecast.question.time


@pytest.mark.parametrize("name", ["pathsum", "recurrency"])
def test_a_few_dozen_facts_give_sensible_forecasts(name):
    partner = {"Ghana": "Togo", "Peru": "Chile", "Nepal": "India"}
    rows = [(one, "Aid", other, time) for time in range(12) for one, other in partner.items()]
    rows += [("Fiji", "Aid", "Tonga", 11)]  # never seen in training
    table = pd.DataFrame(rows, columns=["subject", "predicate", "object", "time"])
    model = ntkg.fit(table, name, progress=False)
    for one, other in (partner | {"Fiji": "Tonga"}).items():
        assert model.predict(subject=one, predicate="Aid").to_frame().entity[0] == other
    assert np.isclose(model.predict(subject="Togo", predicate="Aid").probabilities.sum(), 1)

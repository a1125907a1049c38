"""No registered model may use a fact at or after its query's time, or another query."""

import numpy as np
import pandas as pd
import pytest
from kinds import small

import ntkg
from ntkg.core.forecaster import BUILT_IN
from ntkg.data.facts import encode
from ntkg.data.history import History
from ntkg.data.queries import queries_of
from ntkg.evaluation.metrics import entities_in
from ntkg.evaluation.scoring import scored

# Some names give a home, some are one, and the rest must have theirs inferred.
ENTITIES = [f"Actor {n} (Region {n % 7})" if n % 3 else f"Region {n // 3}" for n in range(60)]
NOW = 17


def random_table(rng, times, entities=ENTITIES):
    """Facts that are dense enough to overflow every cap on actions and paths."""
    count = len(times)
    favoured = 1 / np.arange(1, len(entities) + 1)
    return pd.DataFrame(
        {
            "subject": rng.choice(entities, count, p=favoured / favoured.sum()),
            "predicate": rng.choice(["meet", "pay", "warn"], count),
            "object": rng.choice(entities, count),
            "time": times,
            "place": rng.choice(["north", "south", None], count),
            "witness": rng.choice([*entities[:10], *[None] * 10], count),
        }
    )


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(0)
    early = random_table(rng, np.repeat(np.arange(NOW), 50), ENTITIES[:50])
    return pd.concat([early, random_table(rng, np.repeat(np.arange(NOW, 20), 50))])


@pytest.fixture(scope="module", params=list(BUILT_IN))
def model(request, table):
    return ntkg.fit(table, request.param, epochs=2, progress=False, **small(request.param))


@pytest.fixture(params=["both", "aux"])
def queries(request, model):
    """Queries at several times, up to and past `NOW`."""
    direction = request.param if model.forecaster.answers_roles else "subject"
    facts = model.data.facts
    return queries_of(
        facts.take(facts.time >= NOW - 1), "both" if request.param == "both" else direction
    )[0]


def probabilities(model, queries, history):
    found = np.empty((len(queries), model.forecaster.sizes.entities))
    for rows, scores in scored(model.forecaster, queries, history):
        found[rows] = np.exp(scores)
    return found


def history_of(model, table):
    return History(encode(table, model.data.facts.clock, model.data.facts.names))


@pytest.mark.parametrize("future", ["deleted", "changed"])
def test_later_facts_change_no_score(model, table, queries, future):
    other = table[table.time < NOW]
    if future == "changed":
        times = np.repeat([NOW, NOW + 1, NOW + 50], 200)
        other = pd.concat([other, random_table(np.random.default_rng(1), times)])
    before = probabilities(model, queries, model.history)
    after = probabilities(model, queries, history_of(model, other))
    unaffected = queries.time <= NOW
    np.testing.assert_allclose(after[unaffected], before[unaffected], atol=1e-5, rtol=0)
    assert np.abs(after - before)[~unaffected].max() > 1e-3, "earlier facts must matter"


def test_other_queries_change_no_score(model, queries):
    together = probabilities(model, queries, model.history)
    for row in range(0, len(queries), 9):
        alone = probabilities(model, queries[[row]], model.history)[0]
        np.testing.assert_allclose(alone, together[row], atol=1e-5, rtol=0)


def test_an_entity_without_history_is_never_favoured(model):
    facts = model.data.facts
    known = entities_in(facts.take(facts.time < NOW))
    queries = queries_of(facts.take(facts.time == NOW))[0]
    found = probabilities(model, queries[known[queries.entity]], model.history)
    assert (~known).any()
    assert (found[:, ~known].max(1) <= found[:, known].min(1)).all()


@pytest.mark.parametrize("name", list(BUILT_IN))
def test_random_answers_score_at_chance(name):
    """Training answers repeat, so a model learns to trust its history; test answers are random."""
    rng = np.random.default_rng(2)
    table = random_table(rng, np.repeat(np.arange(14), [60] * 10 + [400] * 4))
    table.loc[table.time < 10, "object"] = table.subject.map(
        dict(zip(ENTITIES, ENTITIES[::-1], strict=True))
    )
    model = ntkg.fit(
        table, name, epochs=3, valid_from=9, test_from=10, progress=False, **small(name)
    )
    metrics = ntkg.evaluate(model, direction="object", filter="raw")
    chance = np.mean(1 / np.arange(1, len(ENTITIES) + 1))
    assert chance - 0.025 < metrics.mrr < chance + 0.015  # the standard error is 0.004
    assert ntkg.evaluate(model, "valid", direction="object").mrr > 2 * chance

"""PathSum's named features, and that compiling its search changes no result."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import ntkg
from ntkg.data.dataset import split_by_time
from ntkg.data.example import running_example
from ntkg.data.history import History
from ntkg.data.queries import queries_of
from ntkg.errors import InputError
from ntkg.pathsum.describe import GROUPS, feature_group
from ntkg.pathsum.retrieve import KIND, OF_KIND

FACTS = running_example()
QUERIES, _ = queries_of(FACTS)
QUESTION = {"subject": "Kenya", "predicate": "Consult", "time": "2024-03-07"}


def fitted(**settings):
    return ntkg.fit(split_by_time("example", FACTS), updates=3, progress=False, **settings)


def found_by(model):
    forecaster = model.forecaster
    return forecaster.find(QUERIES, History(FACTS), forecaster.statistics())[0]


@pytest.fixture
def declare():
    """Declares a function as the group `mine`, for one test."""

    def add(level, compute):
        compute.__name__ = "mine"
        feature_group(level, {"value": "for a test"})(compute)

    yield add
    GROUPS.pop("mine", None)


def earlier_facts(batch):
    return [len(batch.past(row).facts) for row in range(len(batch.queries))]


def test_a_feature_sees_only_the_facts_before_its_query(declare):
    declare("query", earlier_facts)
    values = found_by(fitted(extra="mine")).query_features[:, -1]
    assert values.tolist() == [(FACTS.time < time).sum() for time in QUERIES.time]


def test_a_model_grows_with_the_features_that_it_was_fitted_with(declare):
    plain = fitted()
    declare("query", earlier_facts)
    later = pd.DataFrame(
        {"subject": ["Peru"], "predicate": ["Warn"], "object": ["Chile"], "time": ["2024-03-08"]}
    )
    for model in (plain, fitted(extra="mine")):
        before = model.predict(**QUESTION).probabilities
        model.observe(later)
        np.testing.assert_allclose(model.predict(**QUESTION).probabilities, before, rtol=1e-5)


def test_a_file_names_the_group_that_it_needs(declare, tmp_path):
    declare("query", earlier_facts)
    fitted(extra="mine").save(tmp_path / "model.ntkg")
    del GROUPS["mine"]
    with pytest.raises(InputError, match="'mine' is not declared"):
        ntkg.load_model(tmp_path / "model.ntkg")


@pytest.mark.parametrize(
    ("compute", "message"),
    [
        (lambda batch: -batch.found.scores, "negative"),
        (lambda batch: np.nan * batch.found.scores, "NaN"),
        (lambda batch: batch.found.scores[:, 0], r"values, not \("),
    ],
)
def test_a_feature_with_bad_values_is_refused(declare, compute, message):
    declare("candidate", compute)
    with pytest.raises(InputError, match=message):
        fitted(extra="mine")


def test_empty_ranks_may_have_any_value(declare):
    declare("candidate", lambda batch: batch.found.candidates)
    found = found_by(fitted(extra="mine"))
    np.testing.assert_equal(found.candidate_features[..., -1], found.candidates.clip(0))


def test_every_group_can_be_ablated_and_retrieval_stays_as_it_is():
    model = fitted(without=",".join(GROUPS))
    found = found_by(model)
    for features in (found.query_features, found.candidate_features, found.path_features):
        assert not features.any()
    np.testing.assert_equal(found.paths, found_by(fitted()).paths)
    assert model.predict(**QUESTION).probabilities.sum() == pytest.approx(1)


def test_a_kind_of_path_is_ablated_as_its_switch_does():
    by_name = found_by(fitted(without="two_hop"))
    np.testing.assert_equal(by_name, found_by(fitted(two_steps=False)))
    assert KIND.two_hop not in by_name.paths[..., OF_KIND]
    assert KIND.two_hop in found_by(fitted()).paths[..., OF_KIND]


FIT = """
import hashlib, ntkg, test_golden
data = ntkg.load(test_golden.events(), roles=["place", "witness"])
state = ntkg.fit(data, updates=24, threads=1, device="cpu", progress=False).forecaster.state_dict()
print(hashlib.sha256(b"".join(each.numpy().tobytes() for each in state.values())).hexdigest())
"""


@pytest.mark.slow
def test_the_run_that_compiles_gives_the_weights_that_later_runs_give(tmp_path):
    def weights():
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
        command = [sys.executable, "-c", FIT]
        return subprocess.check_output(command, cwd=Path(__file__).parent, env=environment)

    cold = weights()
    assert any(tmp_path.rglob("search._search*.nbc"))
    assert weights() == cold

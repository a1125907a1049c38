"""The models find the rules that are planted in the demo world, and cite their causes."""

from functools import cache

import numpy as np
import pytest

import ntkg
from ntkg.data.demo import demo_world
from ntkg.studies.fidelity_trials import cited_causes

WORLD = demo_world()
FIRST_TEST_ROW = WORLD.data.facts.count_before(WORLD.data.test_from)


@cache
def fitted(model, **settings):
    return ntkg.fit(WORLD.data, model, progress=False, **settings)


def mrr(model, rule):
    """On the test split's object queries of one rule."""
    ranks = ntkg.evaluate(model, direction="object").ranks["rank"]
    return np.mean(1 / ranks[WORLD.rule[FIRST_TEST_ROW:] == rule])


@pytest.mark.parametrize("rule", ["recurrence", "reply", "auxiliary"])
@pytest.mark.parametrize("name", ["mtpath", "pathsum"])
def test_each_one_step_rule_is_found(name, rule):
    assert mrr(fitted(name), rule) > 0.8


@pytest.mark.parametrize("name", ["mtpath", "pathsum"])
def test_the_two_hop_rule_is_found(name):
    assert mrr(fitted(name), "two-hop") > max(0.8, 1.5 * mrr(fitted("recurrency"), "two-hop"))


def test_the_auxiliary_rule_needs_the_whole_fact_policy():
    blind = fitted("mtpath", without="FP", epochs=5)
    assert mrr(blind, "reply") > 0.8
    assert mrr(blind, "auxiliary") < mrr(fitted("mtpath"), "auxiliary") - 0.2


@pytest.mark.parametrize(("name", "most"), [("pathsum", 200), ("mtpath", 200), ("lsgat", 60)])
def test_right_forecasts_cite_a_planted_cause(name, most):
    cited = cited_causes(fitted(name), WORLD, most)["cells"]["cited"]
    assert len(cited) == most and np.mean(cited) >= 0.9


def test_pathsum_finds_the_rules_on_a_finer_clock_too():
    facts = WORLD.data.facts
    jitter = np.random.default_rng(0).integers(40, size=len(facts))
    table = facts.to_frame().assign(time=150 * facts.time + jitter)
    pathsum, recurrency = (
        ntkg.evaluate(ntkg.fit(table, name, updates=150, progress=False)).mrr
        for name in ("pathsum", "recurrency")
    )
    assert pathsum > recurrency + 0.05 and pathsum > 0.4

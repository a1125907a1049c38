"""MT-Path's own promises: no answer without a fact, and settings that restore the paper."""

import subprocess
import sys

import numpy as np
import pytest
import torch

import ntkg
from ntkg.core.forecaster import Sizes
from ntkg.data.dataset import split_by_time
from ntkg.data.example import running_example
from ntkg.data.history import History
from ntkg.data.queries import queries_of
from ntkg.mtpath.model import MTPath
from ntkg.mtpath.settings import MTPathSettings

FACTS = running_example()
HISTORY = History(FACTS)
NAMES = FACTS.names.entities
LAST_STEP, _ = queries_of(FACTS.take(FACTS.time == 6))


def untrained(**settings):
    torch.manual_seed(0)
    model = MTPath(Sizes.of(FACTS.names), MTPathSettings(**settings))
    model.prepare(*queries_of(FACTS), HISTORY)
    return model.eval().requires_grad_(False)


def asked_of(name):
    return LAST_STEP[LAST_STEP.entity == NAMES.get_loc(name)]


def test_a_walker_with_no_earlier_fact_stays():
    first, _ = queries_of(FACTS.take(FACTS.time == 0))
    for queries in (asked_of("Nepal"), first):
        probability = untrained().log_probs(queries, HISTORY).exp().numpy()
        assert probability == pytest.approx(np.eye(len(NAMES))[queries.entity])


def test_an_entity_with_no_earlier_fact_gets_no_answer():
    model = ntkg.fit(split_by_time("example", FACTS), "mtpath", updates=1, progress=False)
    forecast = model.predict(subject="Nepal", predicate="Aid", time="2024-03-07")
    assert forecast.to_frame().empty
    assert "nothing to go on" in str(forecast)


def test_a_walk_that_could_move_and_does_not_cites_no_fact():
    model = untrained(beam=1000)
    kenya = NAMES.get_loc("Kenya")
    paths = model.evidence(asked_of("Kenya"), kenya, HISTORY)
    assert [path.note for path in paths if not path.facts] == ["the walker did not move"]
    probability = model.log_probs(asked_of("Kenya"), HISTORY)[0, kenya].exp().item()
    assert sum(path.weight for path in paths) == pytest.approx(probability)


def test_ages_are_clipped_only_if_asked():
    for clip in (True, False):
        phi = untrained(clip_ages=clip).agent.encoder.ages(np.array([6, 60]))
        assert phi[0].equal(phi[1]) == clip


def test_reading_the_settings_does_not_import_torch_geometric():
    code = "import sys, ntkg.mtpath.settings; sys.exit('torch_geometric' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0

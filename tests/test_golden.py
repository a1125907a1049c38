"""Each model's revision stands for what it computes: a brief seeded fit must give kept values.

A refactoring passes these tests, and so keeps every run record. After a change of behaviour,
raise the model's `revision` or `explainer_revision`, and keep the new values with
`python tests/test_golden.py MODEL`. The evaluator has a `REVISION` too, and the name `evaluator`.
"""

import json
import sys
from dataclasses import asdict
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch

import ntkg
from ntkg.core.forecaster import BUILT_IN, Sizes, model_class
from ntkg.core.questions import question_of
from ntkg.evaluation import metrics
from ntkg.evaluation.fidelity import evidence_of
from ntkg.evaluation.scoring import scored

KEPT = Path(__file__).parent / "golden"
ACTORS = [
    f"{['Police', 'Mayor', 'Bank'][n % 3]} {n // 9} (Region {n % 7})"
    if n % 4
    else f"Region {n // 4}"
    for n in range(72)
]


def events():
    """Repeats, replies and chance meetings, dense enough to reach every cap on paths."""
    rng = np.random.RandomState(0)  # this generator's stream is frozen
    count = 1600
    favoured = 1 / np.arange(2, len(ACTORS) + 2)
    subject = rng.choice(len(ACTORS), count, p=favoured / favoured.sum())
    usual = (7 * subject + rng.randint(1, 4, count)) % len(ACTORS)
    other = np.where(rng.rand(count) < 0.6, usual, rng.randint(len(ACTORS), size=count))
    table = pd.DataFrame(
        {
            "subject": np.take(ACTORS, subject),
            "predicate": rng.choice(["meet", "pay", "warn"], count),
            "object": np.take(ACTORS, other),
            "time": rng.randint(24, size=count),
            "place": rng.choice(["north", "south", None], count),
            "witness": rng.choice([*ACTORS[:10], *[None] * 20], count),
        }
    )
    replies = table[table.predicate == "warn"].rename(
        columns={"subject": "object", "object": "subject"}
    )
    return pd.concat([table, replies.assign(predicate="reply", time=replies.time + 1)])


@cache
def measured(name):
    """The losses and probabilities of a brief float32 fit, and the weights of its evidence."""
    brief = {"epochs": 2, "updates": 24, "bfloat16": False}
    settings = {key: brief[key] for key in brief.keys() & asdict(model_class(name).defaults)}
    data = ntkg.load(events(), roles=["place", "witness"])
    model = ntkg.fit(data, name, threads=1, device="cpu", progress=False, **settings)
    questions = [
        {"subject": ACTORS[0], "predicate": "meet", "aux": {"place": "north"}},
        {"object": ACTORS[9], "predicate": "reply", "aux": {"witness": ACTORS[2]}, "time": 22},
    ]
    if model.forecaster.answers_roles:
        questions.append(
            {"subject": ACTORS[1], "predicate": "pay", "object": ACTORS[8], "ask": "place"}
        )
    # The forecaster is asked directly: how `predict` dates a question is no part of its revision.
    names = data.facts.names
    queries = [question_of(data.facts, **question).to_query(names) for question in questions]
    scores = [next(scored(model.forecaster, query, model.history))[1][0] for query in queries]
    answer = names.entities.get_loc(ACTORS[2])
    evidence = evidence_of(model.forecaster, queries[0], answer, model.history)
    return {
        "revision": model.forecaster.revision,
        "losses": [epoch["loss"] for epoch in model.run["curve"]],
        "probabilities": np.exp(scores).tolist(),
        "explainer_revision": model.forecaster.explainer_revision,
        "evidence": sorted((piece.weight for piece in evidence), reverse=True)[:8],
    }


class Counting(ntkg.Forecaster):
    """Scores with many ties and some -inf, which depend on the history and on the known pairs."""

    name = "counting"
    answers_roles = True

    def log_probs(self, queries, history):
        counts = np.zeros((self.sizes.entities, self.sizes.entities))
        np.add.at(counts, (history.facts.subject, history.facts.object), 1)
        scores = (counts + counts.T)[queries.entity]
        known = queries.pairs[..., 1]
        scores[np.nonzero(known >= 0)[0], known[known >= 0]] += 2
        return torch.tensor(scores).log()


def evaluated():
    """The evaluator's figures for fixed scores, under every protocol."""
    data = ntkg.load(events(), roles=["place", "witness"])
    counting = Counting(Sizes.of(data.facts.names), Counting.defaults)
    model = ntkg.Model(counting, data, {"refit": False})
    protocols = [{"split": "valid"}, {}, {"filter": "time-core"}, {"filter": "raw"}]
    protocols += [{"direction": direction} for direction in ("object", "subject", "aux")]
    return {
        "revision": metrics.REVISION,
        "figures": {
            str(protocol): ntkg.evaluate(model, **protocol).by("seen").to_numpy().tolist()
            for protocol in protocols
        },
    }


def kept(name):
    return json.loads((KEPT / f"{name}.json").read_text())


@pytest.mark.parametrize("name", list(BUILT_IN))
def test_a_model_computes_what_its_revision_did(name):
    now = measured(name)
    before = kept(name)
    assert now["revision"] == before["revision"], "keep the new revision's values"
    np.testing.assert_allclose(now["losses"], before["losses"], rtol=2e-4)
    np.testing.assert_allclose(now["probabilities"], before["probabilities"], rtol=5e-3, atol=1e-6)


@pytest.mark.parametrize("name", list(BUILT_IN))
def test_an_explainer_gives_what_its_revision_did(name):
    now = measured(name)
    before = kept(name)
    assert now["explainer_revision"] == before["explainer_revision"], "keep the new values"
    np.testing.assert_allclose(now["evidence"], before["evidence"], rtol=1e-2, atol=1e-6)


def test_the_evaluator_gives_what_its_revision_did():
    now = evaluated()
    before = kept("evaluator")
    assert now["revision"] == before["revision"], "keep the new revision's values"
    for protocol, figures in before["figures"].items():
        np.testing.assert_allclose(now["figures"][protocol], figures, rtol=1e-9, err_msg=protocol)


if __name__ == "__main__":
    for name in sys.argv[1:]:
        values = evaluated() if name == "evaluator" else measured(name)
        (KEPT / f"{name}.json").write_text(json.dumps(values) + "\n")

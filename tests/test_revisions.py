"""Which changes keep a run's record, model file and checkpoint, and which outdate them."""

import inspect
import os
import re
import subprocess
import sys
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import pytest
import test_golden

import ntkg
from ntkg.app.provenance import revision_of
from ntkg.app.records import is_current, read_record, record_of, write_record
from ntkg.baselines import recurrency
from ntkg.baselines.recurrency import Recurrency
from ntkg.core import forecaster
from ntkg.core.storage import read_tensors, write_tensors
from ntkg.data.dataset import split_by_time
from ntkg.data.example import running_example
from ntkg.evaluation import metrics
from ntkg.studies.runs import Run, RunStore, matches, side_record

DATA = split_by_time("example", running_example())
BASELINE = Run(DATA, "recurrency")
KEPT_RECORDS = sorted((Path(__file__).parents[1] / "figures/runs").rglob("*recurrency*.json"))
RELEASED = "da5345e7afb19877"  # the digest that format 1 has for revision 1 of the baseline


@pytest.fixture(autouse=True)
def forget_registrations():
    yield
    forecaster._registered.pop("mine", None)
    forecaster._registered["recurrency"] = Recurrency


@pytest.fixture
def store(tmp_path):
    return RunStore(tmp_path / "records", tmp_path / "models")


def edit_the_baseline(monkeypatch, old, new):
    """Register the baseline anew, with one word or phrase of its source replaced."""
    source, count = re.subn(rf"\b{re.escape(old)}\b", new, inspect.getsource(Recurrency))
    assert count
    exec(source, dict(vars(recurrency)))
    monkeypatch.setattr(test_golden, "measured", cache(test_golden.measured.__wrapped__))


def current_records():
    return [path for path in KEPT_RECORDS if is_current(read_record(path))]


def test_a_renamed_variable_passes_the_golden_test_and_keeps_every_record(monkeypatch, store):
    made = store.record(BASELINE)
    before = current_records()
    edit_the_baseline(monkeypatch, "self", "this")
    test_golden.test_a_model_computes_what_its_revision_did("recurrency")
    assert store.find(BASELINE) == made
    assert before and current_records() == before


def test_a_changed_constant_fails_the_golden_test(monkeypatch):
    edit_the_baseline(monkeypatch, "1 - mix", "0.99 - mix")
    with pytest.raises(AssertionError, match="Not equal to tolerance"):
        test_golden.test_a_model_computes_what_its_revision_did("recurrency")


def test_a_raised_revision_outdates_records_and_model_files(monkeypatch, store):
    store.record(BASELINE)
    model = store.saved(BASELINE)
    monkeypatch.setattr(Recurrency, "revision", Recurrency.revision + 1)
    assert not store.find(BASELINE) and not store.saved(BASELINE) and not current_records()
    assert not is_current(record_of(model, ntkg.evaluate(model)))  # trained at the last revision


def test_a_raised_explainer_revision_outdates_only_what_rests_on_evidence(monkeypatch, store):
    def side(subfolder, value):
        explained = subfolder == "evidence"
        return side_record(store, BASELINE, subfolder, lambda _: {"x": value}, explained)["x"]

    made = store.record(BASELINE)
    assert side("evidence", 1) == side("ranks", 1) == side("evidence", 2) == 1
    before = current_records()
    monkeypatch.setattr(Recurrency, "explainer_revision", Recurrency.explainer_revision + 1)
    assert store.find(BASELINE) == made and side("ranks", 2) == 1 and side("evidence", 2) == 2
    explained = [path for path in before if path.parent.name.startswith(("fidelity", "causes"))]
    assert explained and set(before) - set(current_records()) == set(explained)


def test_a_raised_evaluator_revision_costs_an_evaluation_and_no_training(monkeypatch, store):
    made = store.record(BASELINE)
    monkeypatch.setattr(metrics, "REVISION", metrics.REVISION + 1)
    monkeypatch.delattr(RunStore, "trained")
    assert not store.find(BASELINE)
    assert store.record(BASELINE)["run"] == made["run"] and store.find(BASELINE)


def test_a_new_setting_keeps_records_and_model_files_at_its_default(monkeypatch, store):
    @dataclass(frozen=True)
    class Wider(type(Recurrency.defaults)):
        smoothing: float = 0.5

    made = store.record(BASELINE)
    monkeypatch.setattr(Recurrency, "defaults", Wider())
    run = Run(DATA, "recurrency")
    assert store.find(run) == made and store.saved(run)
    assert not store.find(replace(run, changes={"smoothing": 0}))


@pytest.mark.parametrize("other", [{"horizon": 7}, {"horizon": "all"}, {"given": []}])
def test_another_protocol_does_not_pass_for_the_default(store, other):
    record = store.record(BASELINE)
    assert not matches(record | {"metrics": record["metrics"] | other}, BASELINE)


@pytest.mark.parametrize(("source", "current"), [(RELEASED, True), ("0", False), (None, False)])
def test_format_1_is_revision_1_only_with_the_digest_of_that_code(
    monkeypatch, store, source, current
):
    monkeypatch.setattr(Recurrency, "revision", 1)
    monkeypatch.setattr(metrics, "REVISION", 1)
    record = store.record(BASELINE)
    del record["revisions"], record["run"]["revision"]
    record["run"]["source"] = source
    write_record(store.records / f"{BASELINE.name}.json", record | {"format": 1})
    path = store.models / f"{BASELINE.name}.ntkg"
    tensors, header = read_tensors(path, "model")
    write_tensors(path, "model", tensors, header | {"run": record["run"]})

    assert bool(store.find(BASELINE)) == bool(store.saved(BASELINE)) == current


MINE = """
import functools
from dataclasses import dataclass

import numpy as np
import torch

import ntkg
from ntkg.baselines.recurrency import Recurrency

OPTIONS = {"power": 1.0, "parts": {"a", "b", "c"}, "table": np.zeros(5000)}


@functools.cache
def factor(scale=1.5):
    return scale * OPTIONS["power"]


@dataclass(frozen=True)
class MineSettings(ntkg.Settings):
    sharpness: float = 2.0


class Head(torch.nn.Module):
    def forward(self, scores):
        return scores.clamp(min=-30)


@ntkg.register("mine")
class Mine(Recurrency):
    defaults = MineSettings()

    @torch.no_grad()
    def log_probs(self, queries, history):
        scores = Head()(super().log_probs(queries, history))
        return (factor() * scores).log_softmax(-1)
"""
EDITS = [
    ("factor() * scores", "factor() / scores"),
    ("-30", "-20"),
    ("scale=1.5", "scale=2.5"),
    ('"power": 1.0', '"power": -1.0'),
    ("np.zeros(5000)", "np.arange(5000) // 2500 * (np.arange(5000) < 2600.0) * 1.0"),
    ("clamp(min", "clamp(max"),
]


def run_cell(source):
    """Define a model as a notebook does: with no file behind it."""
    exec(source, {"__name__": "__main__"})


@pytest.mark.parametrize(("old", "new"), EDITS)
def test_editing_your_model_outdates_its_record_and_model_file(store, old, new):
    run = Run(DATA, "mine")
    run_cell(MINE)
    made = store.record(run)
    run_cell("# A comment moves every line.\n" + MINE)
    assert store.find(run) == made and store.saved(run)
    run_cell(MINE.replace(old, new))
    assert not store.find(run) and not store.saved(run)


def test_your_subclass_follows_the_revision_of_its_base(monkeypatch, store):
    run_cell(MINE)
    made = store.record(Run(DATA, "mine"))
    monkeypatch.setattr(Recurrency, "revision", Recurrency.revision + 1)
    assert not is_current(made)


def test_your_model_under_a_built_in_name_has_none_of_its_records():
    run_cell(MINE.replace('"mine"', '"recurrency"'))
    assert not current_records()


def test_your_file_is_followed_as_it_was_imported_and_alike_in_any_process(monkeypatch, tmp_path):
    in_a_module = "from my_options import POWER\n    return scale * POWER"
    (tmp_path / "my_model.py").write_text(MINE.replace("return scale", in_a_module))
    (tmp_path / "my_options.py").write_text("POWER = 1")
    monkeypatch.syspath_prepend(tmp_path)
    mine = __import__("my_model").Mine
    revision = revision_of(mine)
    code = "import my_model, ntkg.app.provenance as p; print(p.revision_of(my_model.Mine))"
    environment = os.environ | {"PYTHONHASHSEED": "1"}
    printed = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, env=environment)
    assert printed.decode().strip() == revision

    (tmp_path / "my_options.py").write_text("POWER = 20")
    assert revision_of(mine) == revision  # the code that runs is still the old
    del sys.modules["my_options"]
    assert revision_of(mine) != revision
    del sys.modules["my_options"], sys.modules["my_model"]


def test_using_your_message_passing_layer_is_no_edit():
    from torch_geometric.nn import MessagePassing

    class Layer(MessagePassing):
        def forward(self, x, edge_index):
            return self.propagate(edge_index, x=x)

    class Mine(Recurrency):
        layer = Layer

    revision = revision_of(Mine)
    Layer()
    assert "propagate" in vars(Layer) and revision_of(Mine) == revision


LEARNER = """
import torch

import ntkg


@ntkg.register("mine")
class Mine(ntkg.Forecaster):
    def __init__(self, sizes, settings):
        super().__init__(sizes, settings)
        self.scores = torch.nn.Parameter(torch.zeros(sizes.entities))

    def log_probs(self, queries, history):
        return self.scores.log_softmax(0).expand(len(queries), -1)

    def loss(self, queries, answers, history):
        return -self.scores.log_softmax(0)[answers].mean()
"""


def test_your_model_may_be_mended_and_then_resumed(monkeypatch, tmp_path):
    def interrupt(*_):
        raise KeyboardInterrupt

    options = {"out": tmp_path / "mine.ntkg", "epochs": 2, "progress": False}
    run_cell(LEARNER)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(ntkg.Model, "save", interrupt)
        ntkg.fit(DATA, "mine", **options)
    run_cell(LEARNER.replace("mean()", "sum()"))
    done = read_tensors(tmp_path / "mine.ntkg.checkpoint", "checkpoint")[1]["progress"]["curve"]
    assert ntkg.fit(DATA, "mine", resume=True, **options).run["curve"] == done

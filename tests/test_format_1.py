"""Files of format 1 must always open. Those in `format1/` are never to be written again.

Each model was fitted briefly on the running example, with tiny settings. `forecasts.json` holds
what it then answered to `QUESTION`, and `record.json` is the run record of the MT-Path model.
"""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

import ntkg
from ntkg.data.example import running_example
from ntkg.studies.intervals import estimate
from ntkg.studies.runs import Run, RunStore

KEPT = Path(__file__).parent / "format1"
QUESTION = {"subject": "Kenya", "predicate": "Consult", "aux": {"place": "Accra"}}


@pytest.mark.parametrize("name", ["pathsum", "mtpath", "lsgat", "recurrency"])
def test_a_model_file_opens_and_gives_the_same_forecast(name):
    model = ntkg.load_model(KEPT / f"{name}.ntkg")
    assert model.forecaster.name == name
    pd.testing.assert_frame_equal(model.data.facts.to_frame(), running_example().to_frame())

    stored = json.loads((KEPT / "forecasts.json").read_text())[name]
    forecast = model.predict(**QUESTION)
    found = dict(zip(model.data.facts.names.entities, forecast.probabilities, strict=True))
    assert found == pytest.approx(stored, rel=1e-3, abs=1e-7)
    assert any(piece.facts for piece in forecast.explain("Ghana").evidence)


def test_a_run_record_is_found_and_gives_its_figures(tmp_path):
    stored = json.loads((KEPT / "record.json").read_text())
    model = ntkg.load_model(KEPT / "mtpath.ntkg")
    shutil.copy(KEPT / "record.json", tmp_path)
    run = Run(model.data, "mtpath", changes=stored["settings"])
    record = RunStore(tmp_path, accept_older=True).find(run)
    assert estimate([record]).value == pytest.approx(100 * stored["metrics"]["mrr"], abs=1e-3)
    # The one unseen entity has no earlier fact, so its rank rests on ties alone.
    seen = ntkg.evaluate(model).by("seen").mrr[True]
    assert estimate([record], seen=True).value == pytest.approx(100 * seen, abs=1e-3)
    assert RunStore(tmp_path).find(run) is None  # its code is older than revision 1

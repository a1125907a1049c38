"""The benchmark notebook, run through papermill at its smallest sizes."""

from pathlib import Path

import pandas as pd
import papermill
import pytest

from ntkg.studies.benchmark import PARTS

NOTEBOOK = Path(__file__).parents[1] / "nbs/experiments/benchmark.ipynb"


@pytest.mark.slow
def test_every_part_is_measured_and_every_target_gets_a_verdict(tmp_path):
    given = dict.fromkeys(["data", "command_data", "peer_data", "large_data"], "demo")
    given |= {"models": "recurrency", "epoch_facts": 5000, "most_facts": 10_000, "updates": 4}
    given |= {"titer_seconds": 40, "titer_queries": 100, "titer_walks": 2000, "out": str(tmp_path)}
    ran = papermill.execute_notebook(NOTEBOOK, tmp_path / "ran.ipynb", given, progress_bar=False)

    for name in PARTS:
        assert (pd.read_csv(tmp_path / f"{name}.csv").cpu > 0).all()
    (targets,) = (cell for cell in ran.cells if cell.source.startswith("targets_table"))
    shown = targets.outputs[0].data["text/html"]
    assert shown.count("<td>yes</td>") + shown.count("<td>no</td>") == shown.count("<td>at ") == 10

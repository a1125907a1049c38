"""The experiment notebooks, run through papermill on the demo world."""

import json
import os
import subprocess
from pathlib import Path

import pandas as pd
import papermill
import pytest

from ntkg.mtpath.settings import ABLATIONS
from ntkg.studies.scores import readme_table
from ntkg.studies.study import MAIN_MODELS

TOP = Path(__file__).parents[1]
TABLES = ["table2-demo", "table3-demo", "table3-claims", "table4-demo", "figure3", "figure3-claims"]
TABLES += ["table2", "table3", "pathsum-accuracy", "pathsum-ablation", "pathsum-roles"]
TABLES += ["lsgat-table1", "lsgat-claims", "lsgat-case-demo"]
TABLES += ["fidelity", "fidelity-targets", "fidelity-stability", "fidelity-causes", "events"]


def files_under(folder):
    return {path: path.stat().st_mtime_ns for path in folder.rglob("*")}


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    """What `make tables QUICK=1` writes, with its records in `runs`."""
    out = tmp_path_factory.mktemp("tables")
    before = files_under(TOP / "figures")
    keep = f"PARAMS=-p out '{out}' -p records '{out / 'runs'}'"
    installed = "--old-file=.venv/.installed"  # a test must not install anything
    subprocess.run(["make", installed, "tables", "QUICK=1", keep], cwd=TOP, check=True)
    assert files_under(TOP / "figures") == before
    return out


def test_every_table_and_figure_is_written(out):
    expected = {f"{name}.{suffix}" for name in TABLES for suffix in ("csv", "md", "tex")}
    pictures = ("figure3", "pathsum-reliability", "lsgat-case-demo", "fidelity", "events")
    expected |= {f"{name}.{suffix}" for name in pictures for suffix in ("pdf", "png")}
    assert {path.name for path in out.glob("*.*")} == expected
    for name in TABLES:
        assert "not run" not in (out / f"{name}.md").read_text()


def test_each_run_is_made_once_and_its_record_gives_the_figures(out):
    records = [json.loads(path.read_text()) for path in (out / "runs").glob("*.json")]
    others = 3  # LSGAT's two terms, and one ablation of PathSum
    assert len(records) == len(MAIN_MODELS) + len(ABLATIONS) + others

    (full,) = (
        record
        for record in records
        if record["model"] == "mtpath" and not record["settings"]["without"]
    )
    for name in ("table2-demo", "table3-demo"):
        row = pd.read_csv(out / f"{name}.csv", index_col="Model", dtype={"Commits": str}).loc[
            "MT-Path"
        ]
        assert row["MRR"] == pytest.approx(100 * full["metrics"]["mrr"], abs=0.006)
        assert row["MRR low"] < row["MRR"] < row["MRR high"]
        assert row["Commits"] == (full["run"]["commit"] or "unknown")


def test_a_misspelt_parameter_is_an_error(tmp_path):
    given = {"data": "demo", "train": False, "out": str(tmp_path / "out"), "minuts": 3}
    with pytest.raises(papermill.PapermillExecutionError, match="Did you mean 'minutes'"):
        papermill.execute_notebook(TOP / "nbs/experiments/table3.ipynb", None, given)
    assert not (tmp_path / "out").exists()


def test_your_model_and_its_settings_get_rows_outside_a_checkout(tmp_path):
    (tmp_path / "my_model.py").write_text(
        "import ntkg\nfrom ntkg.baselines.recurrency import Recurrency\n"
        "@ntkg.register('mine')\nclass Mine(Recurrency): ...\n"
    )
    given = {"data": "demo", "imports": "my_model.py", "models": "mine, mine:batch_size=64"}
    papermill.execute_notebook(TOP / "nbs/experiments/table2.ipynb", None, given, cwd=tmp_path)
    table = pd.read_csv(tmp_path / "figures/table2.csv")
    assert table.Model.tolist() == ["mine", "mine (batch_size=64)"] and (table.MRR > 0).all()
    assert len(list(tmp_path.glob("figures/runs/*.json"))) == 2


def results_in(markdown):
    """The cells of the table whose first heading is "data", without its rule."""
    rows = [[cell.strip() for cell in line.split("|")[1:-1]] for line in markdown.splitlines()]
    heading = next(at for at, row in enumerate(rows) if row[:1] == ["data"])
    return [rows[heading], *rows[heading + 2 : [*rows, []].index([], heading)]]


@pytest.mark.skipif("NTKG_DATA" not in os.environ, reason="needs the named data sets")
def test_the_readme_has_the_figures_of_the_records():
    assert results_in((TOP / "README.md").read_text()) == results_in(readme_table())

"""The figures on the baselines' page are those of current run records."""

import re
from pathlib import Path

from ntkg.app.records import is_current, read_record

TOP = Path(__file__).parents[1]


def test_the_page_has_the_figures_of_the_records():
    page = (TOP / "nbs/baselines/00_index.ipynb").read_text()
    rows = re.findall(r"\| `(\w+)` \| `([\w-]+)` \| (\w+) \| ([\d.]+) \|", page)
    assert rows
    for model, data, horizon, mrr in rows:
        records = map(read_record, (TOP / "figures/runs").glob(f"{data}-{model}-seed0-*.json"))
        (record,) = (each for each in records if str(each["metrics"]["horizon"]) == horizon)
        assert is_current(record) and f"{100 * record['metrics']['mrr']:.1f}" == mrr

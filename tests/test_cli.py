"""Every command as a user runs it: its output, its JSON, and its answer to a mistake."""

import csv
import io
import json
import os
import shlex
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

import pandas as pd
import pytest
import safetensors.torch
import torch

import ntkg
from ntkg.app import cli
from ntkg.app.fit import DEFAULT_MODEL
from ntkg.core.forecaster import model_names
from ntkg.core.storage import read_tensors, write_tensors
from ntkg.data.example import running_example

MESSY = Path(__file__).parent / "messy"
NTKG = [sys.executable, "-c", "import sys; from ntkg.app.cli import main; sys.exit(main())"]
HEADER = "subject,predicate,object,time,place\n"
KENYA = "predict m.ntkg --subject Kenya --predicate Consult"
FIT = "fit facts.csv --out m.ntkg"


class Result(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture(scope="module")
def prepared(tmp_path_factory):
    """A folder with the running example, a model of it, and good and bad files of other kinds."""
    folder = shutil.copytree(MESSY, tmp_path_factory.mktemp("cli") / "files")
    running_example().to_frame().to_csv(folder / "facts.csv", index=False)
    ntkg.fit(folder / "facts.csv", "recurrency", out=folder / "m.ntkg", progress=False)
    texts = {
        "empty.csv": "",
        "no-time.csv": "subject,predicate,object\nKenya,Aid,Togo\n",
        "mixed.csv": HEADER + "Kenya,Aid,Togo,2024-03-09,\nKenya,Aid,Togo,7,\n",
        "newer.csv": HEADER + "Kenya,Consult,Benin,2024-03-20,Accra\n" * 2,
        "asked.csv": HEADER + "Kenya,Consult,,,Lima\n,Aid,Togo,2024-03-04,\n",
        "misspelt.csv": HEADER + "Kenya,Consult,,,\nKenia,Consult,,,\n",
        "slip.csv": HEADER + "Kenya,Aid,Togo,2024-03-08,\nKenya,Aid,Peru,2042-03-08,\n",
        "kept.csv": "earlier answers",
    }
    for name, text in texts.items():
        (folder / name).write_text(text)
    (folder / "cut.ntkg").write_bytes((folder / "m.ntkg").read_bytes()[:-40])
    safetensors.torch.save_file({"weight": torch.ones(1)}, folder / "foreign.ntkg")
    torch.save({"weight": torch.ones(1)}, folder / "pickled.ntkg")
    tensors, header = read_tensors(folder / "m.ntkg", "model")
    write_tensors(folder / "future.ntkg", "model", tensors, header | {"format": 99})
    return folder


@pytest.fixture
def run(prepared, tmp_path, monkeypatch, capsys):
    """Run a command line in this process, in a copy of the prepared folder."""
    monkeypatch.chdir(shutil.copytree(prepared, tmp_path / "work"))

    def command(line, status=0):
        result = Result(cli.main(shlex.split(line)), *capsys.readouterr())
        assert result.status == status, result.err
        return result

    return command


def files():
    return {path: path.read_bytes() for path in Path().iterdir()}


@pytest.mark.parametrize(
    "command", [entry.callback.__name__ for entry in cli.app.registered_commands]
)
def test_help_has_an_example(run, command):
    assert command in run("").out
    assert f"Example: ntkg {command}" in run(f"{command} --help").out


def test_help_imports_no_heavy_library():
    code = "from ntkg.app.cli import *; main(['fit', '--help']); import sys; print(*sys.modules)"
    words = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "typer" in words and not {"torch", "pandas", "numba", "matplotlib"} & set(words)


def test_models_and_the_default_come_from_the_registry(run, monkeypatch):
    listed = run("models").out
    assert f"{DEFAULT_MODEL} (the default)" in listed and "learning_rate=" in listed
    assert all(name in listed for name in model_names())
    assert listed.partition("recurrency:")[2].splitlines()[1].strip() == "(no settings)"
    monkeypatch.setattr("ntkg.app.fit.DEFAULT_MODEL", "recurrency")
    assert "Trained recurrency" in run(FIT).err


def test_info(run):
    expected = {"facts": 12, "entities": 9, "predicates": 3, "roles": ["place", "topic"]}
    expected |= {"first": "2024-03-01", "last": "2024-03-07"}
    expected |= {"splits": {"train": 8, "valid": 2, "test": 2}}
    assert json.loads(run("info facts.csv --json").out).items() >= expected.items()
    assert "roles:  topic\n" in run("info facts.csv --roles topic").out


def test_fit_says_what_it_understood_and_keeps_its_options(run):
    result = run(f"{FIT} --model recurrency --seed 3 --valid-from 2024-03-03 --set patience=7")
    assert result.out == "" and "12 facts" in result.err and "train 4; valid 6" in result.err
    model = ntkg.load_model("m.ntkg")
    assert (model.run["seed"], model.forecaster.settings.patience) == (3, 7)


def test_a_refitted_model_forecasts_but_is_not_evaluated(run):
    run(f"{FIT} --model recurrency --refit")
    assert "Ghana" in run(KENYA).out
    assert "refitted" in run("evaluate m.ntkg", status=2).err


def test_evaluate(run):
    options = "--split valid --filter raw --direction aux"
    found = json.loads(run(f"evaluate m.ntkg {options} --json --record run.json").out)
    assert found == ntkg.evaluate(ntkg.load_model("m.ntkg"), "valid", "raw", "aux").to_dict()
    assert 0 < found["hits1"] <= found["mrr"] <= found["hits10"] <= 1 and "hits3" in found
    assert (found["queries"], found["split"], found["filter"]) == (4, "valid", "raw")
    assert json.loads(Path("run.json").read_text())["metrics"] == found
    assert "test split, time filter, direction: both" in run("evaluate m.ntkg").out


def test_evaluate_lists_every_query(run):
    found = json.loads(run("evaluate m.ntkg --horizon all --given none --ranks r.csv --json").out)
    listed = pd.read_csv("r.csv")
    assert (found["horizon"], found["given"]) == ("all", []) and listed.aux.isna().all()
    assert (1 / listed["rank"]).mean() == pytest.approx(found["mrr"])
    assert listed.answer.tolist() == ["Ghana", "Kenya", "Togo", "Nepal"]


def test_a_model_of_one_s_own_is_fitted_and_compared(run, monkeypatch):
    monkeypatch.setattr("ntkg.core.forecaster._registered", dict(ntkg.core.forecaster._registered))
    Path("mine.py").write_text(
        "import ntkg, torch\n"
        "@ntkg.register('flat')\n"
        "class Flat(ntkg.Forecaster):\n"
        "    def log_probs(self, queries, history):\n"
        "        return torch.zeros(len(queries), self.sizes.entities).log_softmax(-1)\n"
    )
    assert "Unknown model" in run("fit facts.csv --model flat --out flat.ntkg", status=2).err
    run("--import mine.py fit facts.csv --model flat --out flat.ntkg")
    (lead,) = json.loads(run("--import mine.py compare flat.ntkg m.ntkg --json").out)
    mrr = ntkg.evaluate(ntkg.load_model("m.ntkg")).mrr
    assert lead["model"] == "m.ntkg" and lead["difference"] == pytest.approx(mrr - 1 / 5)
    assert lead["low"] < lead["difference"] < lead["high"] and 0 < lead["p"] < 1


def test_predict(run):
    answers = json.loads(run(f"{KENYA} --aux place=Lima --time 2024-03-03 --json").out)
    assert [answer["entity"] for answer in answers] == ["Peru", "Ghana"]
    assert sum(answer["probability"] for answer in answers) == pytest.approx(1)
    strongest, prior = answers[0]["evidence"]
    cited = {"subject": "Kenya", "predicate": "Consult", "object": "Peru", "time": "2024-03-02"}
    assert strongest["facts"] == [cited | {"aux": {"place": ["Lima"]}}]
    assert prior["facts"] == [] and prior["weight"] < strongest["weight"]

    assert "2024-03-08  Kenya | Consult | ?" in (text := run(KENYA).out) and "Why" in text
    assert "Why" not in run(f"{KENYA} --no-explain").out
    assert json.loads(run(f"{KENYA} --top 1 --no-explain --json").out)[0]["evidence"] == []
    assert "Why Accra" in run(f"{KENYA} --object Ghana --ask place").out
    assert "Why Nepal" in run("predict m.ntkg --object Togo --predicate Aid").out


def test_integer_times_are_json_numbers(run):
    facts = running_example()
    facts.to_frame().assign(time=10**9 + 3600 * facts.time).to_csv("facts.csv", index=False)
    assert json.loads(run("info facts.csv --json").out)["first"] == 10**9
    run(f"{FIT} --model recurrency")
    best = json.loads(run(f"{KENYA} --time {10**9 + 3600} --json").out)[0]
    assert best["evidence"][0]["facts"][0]["time"] == 10**9


@pytest.mark.parametrize(
    "suffix, start", [("png", b"\x89PNG"), ("svg", b"<?xml"), ("pdf", b"%PDF")]
)
def test_plot(run, suffix, start):
    assert run(f"{KENYA} --plot why.{suffix}").out == run(KENYA).out
    assert Path(f"why.{suffix}").read_bytes().startswith(start)


def test_a_file_of_queries_gives_the_same_answers_as_each_alone(run):
    alone = [
        f"{KENYA} --aux place=Lima",
        "predict m.ntkg --object Togo --predicate Aid --time 2024-03-04",
    ]
    expected = [
        (number, answer["entity"], pytest.approx(answer["probability"]))
        for number, line in enumerate(alone, 1)
        for answer in json.loads(run(f"{line} --top 2 --json").out)
    ]
    many = "predict m.ntkg --queries asked.csv --top 2"
    assert run(f"{many} --out answers.csv").out == ""
    for table in (
        pd.read_csv("answers.csv"),
        pd.read_csv(io.StringIO(run(many).out)),
        pd.DataFrame(json.loads(run(f"{many} --json").out)),
    ):
        assert list(map(tuple, table[["query", "entity", "probability"]].values)) == expected


def test_names_stay_text(run):
    name = r"=SUM(1) $\bad{$ <b>"
    Path("newer.csv").write_text(f"{HEADER}Kenya,Consult,{name},2024-04-20,Lima\n")
    run("observe m.ntkg newer.csv")
    assert f"Why {name}" in run(f"{KENYA} --plot why.png").out
    printed = run("predict m.ntkg --queries asked.csv").out
    assert next(csv.DictReader(io.StringIO(printed)))["entity"] == f"'{name}"
    run("predict m.ntkg --queries asked.csv --out answers.xlsx")
    assert pd.read_excel("answers.xlsx")["entity"][0] == name  # a formula would read as empty
    model = ntkg.load_model("m.ntkg")
    assert ntkg.plot_timeline(model.data, name)._repr_png_().startswith(b"\x89PNG")
    assert ntkg.plot_overview(model.data)._repr_png_().startswith(b"\x89PNG")


def test_observe_counts_a_file_once(run):
    assert "New facts: 2. New entities: 1." in run("observe m.ntkg newer.csv").err
    assert "2024-03-21  Kenya | Consult | ?" in (text := run(KENYA).out) and "Why Benin" in text
    before = files()
    for name in ("newer.csv", "facts.csv"):
        assert "New facts: 0." in run(f"observe m.ntkg {name}").err
    assert files() == before


def test_demo(run, monkeypatch):
    fit = ntkg.fit
    monkeypatch.setattr(ntkg, "fit", lambda data: fit(data, "recurrency"), raising=False)
    text = run("demo").out
    assert all(part in text for part in ("MRR", "| Sign with | ?", "Why ", "What happened:"))


@pytest.mark.parametrize("name", ["spreadsheet.csv", "unsorted.tsv"])
def test_messy_tables_give_the_clean_table_s_forecasts(run, name):
    fact = ntkg.load("clean.csv").facts.named(-1)
    ask = shlex.join(
        ["predict", "m.ntkg", "--subject", fact.subject, "--predicate", fact.predicate]
    )
    printed = []
    for table in ("clean.csv", name):
        assert "36 facts, 10 entities" in run(f"fit {table} --epochs 1 --out m.ntkg").err
        printed.append(run(f"{ask} --json").out)
    assert printed[0] == printed[1] and json.loads(printed[0])


MISTAKES = {
    "fit ambiguous-dates.csv --out m.ntkg": "--date-format",
    "fit missing-object.csv --out m.ntkg": "line 12, column 'object'",
    "fit one-day.csv --out m.ntkg": "needs facts at several times",
    "fit empty.csv --out m.ntkg": "the file is empty",
    "fit no-time.csv --out m.ntkg": "no column is called 'time'",
    "fit mixed.csv --out m.ntkg": "mixed.csv: line",
    "fit absent.csv --out m.ntkg": "no file or folder absent.csv",
    "fit yagoo --out m.ntkg": "Did you mean 'yago'",
    "fit facts.csv": "Missing option '--out'",
    "fit facts.csv --out absent/m.ntkg": "Can't write",
    "fit facts.csv --out .": "it is a folder",
    "fit facts.csv --out facts.csv": "would overwrite",
    f"{FIT} --model mtpat": "Did you mean 'mtpath'",
    f"{FIT} --set epoch=2": "Did you mean 'epochs'",
    f"{FIT} --set seed=1": "Unknown setting 'seed'",
    f"{FIT} --set epochs": "NAME=VALUE",
    f"{FIT} --epochs two": "--epochs",
    f"{FIT} --epochs 0": "at least 1",
    f"{FIT} --device cuda:99": "no device 'cuda:99'",
    f"{FIT} --test-from 2030-01-01": "test split empty",
    "evaluate absent.ntkg": "no model file",
    "evaluate cut.ntkg": "cut short",
    "evaluate foreign.ntkg": "not an ntkg model file",
    "evaluate pickled.ntkg": "not an ntkg model file",
    "evaluate facts.csv": "not an ntkg model file",
    "evaluate future.ntkg": "needs a newer ntkg",
    "evaluate m.ntkg --filter static": "Unknown filter",
    "evaluate m.ntkg --record m.ntkg": "would overwrite",
    "predict m.ntkg --subject Kenia --predicate Consult": "Did you mean 'Kenya'",
    "predict m.ntkg --subject Kenya --predicate consult": "Did you mean 'Consult'",
    "predict m.ntkg --subject Kenya": "Give --predicate",
    "predict m.ntkg --predicate Consult": "either the subject or the object",
    f"{KENYA} --aux plase=Lima": "Did you mean 'place'",
    f"{KENYA} --ask place": "give both",
    f"{KENYA} --time soon": "'soon'",
    f"{KENYA} --top 0": "at least 1",
    f"{KENYA} --plot kept.csv": "Unknown picture format",
    f"{KENYA} --plot absent/why.png": "Can't write",
    f"{KENYA} --out kept.csv": "--out needs --queries",
    f"{KENYA} --queries asked.csv": "doesn't go with --queries",
    "evaluate m.ntkg --horizon 0": "from 1 up",
    "evaluate m.ntkg --given plase": "Did you mean 'place'",
    "observe m.ntkg slip.csv": "line 3 (2042-03-08)",
    "forget m.ntkg facts.csv": "no facts",
    "predict m.ntkg --queries facts.csv": "line 2: Give either",
    "predict m.ntkg --queries absent.csv": "no such file",
    "predict m.ntkg --queries asked.csv --out asked.csv": "would overwrite",
    "predict m.ntkg --queries asked.csv --out answers.docx": "Unknown table format",
    "observe m.ntkg missing-object.csv": "line 12",
    "observe m.ntkg mixed.csv": "mixed.csv: line",
    "observe m.ntkg newer.csv --step 1W": "can't change the model's step",
    "observe cut.ntkg newer.csv": "cut short",
    "forecast": "No such command",
}


@pytest.mark.parametrize("line", MISTAKES)
def test_a_mistake_gets_two_lines_at_most_and_changes_nothing(run, line):
    before, result = files(), run(line, status=2)
    assert result.out == "" and result.err.startswith("Error: ") and MISTAKES[line] in result.err
    assert len(result.err.splitlines()) <= 2
    assert files() == before


def raising(error):
    def fail(*arguments, **options):
        raise error

    return fail


def test_a_failed_download_is_explained(run, monkeypatch, tmp_path):
    monkeypatch.delenv("NTKG_DATA", raising=False)
    monkeypatch.setenv("NTKG_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr("pooch.Pooch.fetch", raising(ConnectionError("no route")))
    monkeypatch.setattr("socket.getaddrinfo", raising(AssertionError("a test must stay offline")))
    message = run("info yago", status=2).err
    assert "download" in message and len(message.splitlines()) <= 2


@pytest.mark.parametrize("line", [f"{FIT} --model recurrency", "observe m.ntkg newer.csv"])
@pytest.mark.parametrize(
    "error, status", [(OSError(28, "No space left on device"), 2), (KeyboardInterrupt(), 130)]
)
def test_a_full_disk_or_ctrl_c_leaves_the_earlier_model(run, monkeypatch, line, error, status):
    before = files()
    monkeypatch.setattr(os, "fsync", raising(error))
    assert ("No space left" in run(line, status).err) == (status == 2)
    assert files() == before


def test_a_closed_pipe_ends_quietly(run):
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([*NTKG, "info", "facts.csv"], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (1, b"")


def test_a_killed_fit_resumes_to_the_same_forecasts(run):
    earlier, checkpoint = Path("m.ntkg").read_bytes(), Path("m.ntkg.checkpoint")
    line = f"{FIT} --epochs 12 --set patience=0 --threads 1 --refit"
    with subprocess.Popen([*NTKG, *line.split()], stderr=subprocess.DEVNULL) as process:
        while not checkpoint.exists() and process.poll() is None:
            time.sleep(0.005)
        process.kill()
    assert process.returncode == -signal.SIGKILL and Path("m.ntkg").read_bytes() == earlier
    done = read_tensors(checkpoint, "checkpoint")[1]["progress"]["curve"]

    run(f"{line} --resume")
    resumed, curve = run(f"{KENYA} --json").out, ntkg.load_model("m.ntkg").run["curve"]
    assert curve[: len(done)] == done and len(done) < len(curve)  # with their seconds: not redone
    assert not checkpoint.exists()
    run(line)
    assert run(f"{KENYA} --json").out == resumed

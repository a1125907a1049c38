"""Two processes under torchrun, on loopback, against one. This file is also their program."""

import json
import os
import socket
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
import torch

import ntkg
from ntkg.app import cli
from ntkg.data.dataset import split_by_time
from ntkg.data.example import running_example
from ntkg.training.processes import place

EXAMPLE = split_by_time("example", running_example())
BRIEF = {"device": "cpu", "threads": 1, "progress": False}


class Table(ntkg.Forecaster):
    """A score for each relation and answer. Few queries use `rare`, and none uses `unused`."""

    defaults = ntkg.Settings(epochs=3, patience=0, batch_size=3, learning_rate=0.1, cooldown=0.5)
    failing = None  # (update, process)

    def __init__(self, sizes, settings):
        super().__init__(sizes, settings)
        self.scores = torch.nn.Parameter(torch.randn(sizes.relations, sizes.entities))
        self.rare, self.unused = (torch.nn.Parameter(torch.randn(sizes.entities)) for _ in "ab")
        self.register_buffer("seen", torch.tensor(0))

    def log_probs(self, queries, history):
        rows = zip(self.scores[queries.relation], queries.relation, strict=True)
        scores = [row + self.rare if relation == 1 else row for row, relation in rows]
        return torch.stack(scores).log_softmax(-1)

    def loss(self, queries, answers, history):
        if self.failing in [(self.updates_done, None), (self.updates_done, place()[0])]:
            raise ZeroDivisionError("failed on purpose")
        self.seen += int(answers.sum())
        return -self.log_probs(queries, history)[range(len(answers)), answers].mean()


class Noisy(Table):
    def loss(self, queries, answers, history):
        return torch.rand(()) * super().loss(queries, answers, history)


def weights(model):
    return torch.cat([weight.ravel() for weight in model.forecaster.parameters()]).tolist()


def shared_runs():
    """The runs that one process and two both make."""
    return {
        "idle": weights(ntkg.fit(EXAMPLE, "table", **BRIEF)),  # too few queries to split
        "split": weights(ntkg.fit("demo", "table", updates=8, batch_size=5, **BRIEF)),
        "weightless": ntkg.fit(EXAMPLE, "recurrency", **BRIEF).forecaster.chosen.tolist(),
    }


def program():
    """What each process does, in a folder of its own, as on machines that share no disk."""
    ntkg.register("table")(Table)
    ntkg.register("noisy")(Noisy)
    number = place()[0]
    os.chdir(str(number))
    found = shared_runs()
    opened = ntkg.load_model("../pathsum.ntkg", "cpu")
    found["ranks"] = ntkg.evaluate(opened).ranks["rank"].tolist()
    found["status"] = cli.main(["evaluate", "../pathsum.ntkg", "--json", "--record", "run.json"])

    timed = ntkg.fit(EXAMPLE, "table", minutes=0.001, epochs=10**6, batch_size=4, **BRIEF)
    found["timed"] = [weights(timed), timed.forecaster.seen.item(), timed.run]

    noisy = {"model": "noisy", "batch_size": 4, "out": "noisy.ntkg", **BRIEF}
    found["whole"], Noisy.failing = weights(ntkg.fit(EXAMPLE, **noisy)), (4, None)
    with suppress(ZeroDivisionError):
        ntkg.fit(EXAMPLE, **noisy)
    Noisy.failing = (0, None)  # so it would fail if it began again
    found["resumed"] = weights(ntkg.fit(EXAMPLE, resume=True, **noisy))

    found["refusals"] = []
    for mistake in ({"seed": number}, {"out": "absent/model.ntkg"}):
        with pytest.raises(ntkg.InputError) as refusal:
            ntkg.fit(EXAMPLE, "table", **mistake, **BRIEF)
        found["refusals"].append(str(refusal.value))
    Path(f"../{number}.json").write_text(json.dumps(found))

    Table.failing = (1, 1)
    ntkg.fit(EXAMPLE, "table", batch_size=4, **BRIEF)


def torchrun(folder, *arguments):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    launch = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2"]
    launch += ["--master-addr=127.0.0.1", "--local-addr=127.0.0.1", f"--master-port={port}"]
    loopback = "lo" if sys.platform == "linux" else "lo0"
    env = os.environ | {"GLOO_SOCKET_IFNAME": loopback, "CUDA_VISIBLE_DEVICES": ""}
    return subprocess.run(
        [*launch, *arguments], cwd=folder, env=env, capture_output=True, text=True, timeout=600
    )


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("processes")


@pytest.fixture(scope="module")
def alone(folder):
    return ntkg.fit("demo", "pathsum", updates=20, out=folder / "pathsum.ntkg", **BRIEF)


@pytest.fixture(scope="module")
def ended(folder, alone):
    for number in "01":
        (folder / number).mkdir()
    return torchrun(folder, __file__)


@pytest.fixture(scope="module")
def found(folder, ended):
    assert (folder / "1.json").exists(), ended.stderr
    first, second = (json.loads((folder / f"{number}.json").read_text()) for number in "01")
    assert first == second
    return first


def test_evaluation_matches_one_process_exactly(alone, ended, found):
    metrics = ntkg.evaluate(alone)
    assert found["ranks"] == metrics.ranks["rank"].tolist()
    assert (found["status"], json.loads(ended.stdout)) == (0, metrics.to_dict())


def test_training_makes_the_updates_of_one_process(found, monkeypatch):
    monkeypatch.setattr("ntkg.core.forecaster._registered", dict(ntkg.core.forecaster._registered))
    ntkg.register("table")(Table)
    for name, expected in shared_runs().items():
        np.testing.assert_allclose(found[name], expected, atol=1e-5, err_msg=name)


def test_a_budget_of_time_stops_both_together(found):
    run = found["timed"][2]
    assert len(run["curve"]) < 10**6 and run["hardware"]["processes"] == 2


def test_a_resumed_run_ends_the_same_and_only_the_first_process_writes(folder, found):
    assert found["resumed"] == found["whole"]
    assert sorted(path.name for path in folder.glob("[01]/*")) == ["noisy.ntkg", "run.json"]
    assert not list((folder / "1").iterdir())


def test_errors_reach_both_or_end_both(ended, found):
    assert "need the same" in found["refusals"][0] and "Can't write" in found["refusals"][1]
    assert ended.returncode and "failed on purpose" in ended.stderr


def test_the_command_line_trains_within_noise_of_one_process(folder, alone):
    command = "-m ntkg fit demo --set updates=20 --out two.ntkg"
    fitted = torchrun(folder, *command.split())
    assert fitted.returncode == 0, fitted.stderr
    assert fitted.stderr.count("Trained pathsum") == fitted.stderr.count("splits:") == 1
    two = ntkg.load_model(folder / "two.ntkg", "cpu")
    assert ntkg.evaluate(two).mrr == pytest.approx(ntkg.evaluate(alone).mrr, abs=0.015)
    assert two.run["curve"][0]["loss"] == pytest.approx(alone.run["curve"][0]["loss"], rel=0.05)


LEAVING = """
import atexit, os, weakref
import torch
from ntkg.training.processes import place

atexit.register(lambda: os.write(1, b"freed " if group() is None else b"held "))  # runs last
place()
group = weakref.ref(torch.distributed.group.WORLD)
torch.optim.Adam([torch.zeros(1, requires_grad=True)]).zero_grad()
torch.distributed.barrier()
"""


def test_the_group_is_freed_before_python_shuts_down(tmp_path):
    (tmp_path / "leaving.py").write_text(LEAVING)
    left = torchrun(tmp_path, "leaving.py")
    assert (left.returncode, left.stdout.split()) == (0, ["freed", "freed"]), left.stderr


if __name__ == "__main__":
    program()

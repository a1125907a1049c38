"""A full GPU, here a mock, ends any call in an error that names the CPU."""

from unittest.mock import patch

import pytest
import torch

import ntkg
from ntkg.app.cli import main
from ntkg.core.forecaster import model_class
from ntkg.data.example import running_example

TABLE = running_example().to_frame()
CALLS = {
    "fit": lambda model: ntkg.fit(TABLE, "recurrency", progress=False),
    "evaluate": lambda model: ntkg.evaluate(model),
    "predict": lambda model: model.predict(subject="Kenya", predicate="Consult"),
}


@pytest.fixture(scope="module")
def model():
    return ntkg.fit(TABLE, "recurrency", progress=False)


def full_gpu():
    error = torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2.00 GiB.")
    return patch.object(model_class("recurrency"), "log_probs", side_effect=error)


@pytest.mark.parametrize("call", CALLS)
def test_a_call_names_the_cpu(model, call):
    with full_gpu(), pytest.raises(ntkg.InputError, match="--device cpu"):
        CALLS[call](model)


def test_a_command_names_the_cpu(model, tmp_path, capsys):
    model.save(tmp_path / "model.ntkg")
    with full_gpu():
        assert main(["evaluate", str(tmp_path / "model.ntkg")]) == 2
    assert "--device cpu" in capsys.readouterr().err

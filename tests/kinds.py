"""What only some of the built-in models do, and settings that keep their test fits small."""

from dataclasses import asdict

from ntkg.core.forecaster import BUILT_IN, Forecaster, model_class

CITING = [name for name in BUILT_IN if model_class(name).evidence is not Forecaster.evidence]
WALKERS = [name for name in BUILT_IN if model_class(name).may_stay]
_FULL_SIZE = ("pathsum", "mtpath", "lsgat")
_SMALL = {"width": 16, "channels": 4, "layers": 1, "walks": 20, "samples": 100, "beam": 10}
_SMALL |= {"learning_rate": 0.02, "bfloat16": False}


def small(name):
    """Changes to a baseline's settings, so that it learns in a few cheap updates."""
    known = {} if name in _FULL_SIZE else asdict(model_class(name).defaults)
    return {setting: value for setting, value in _SMALL.items() if setting in known}

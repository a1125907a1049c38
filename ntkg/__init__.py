"""Explained forecasts over temporal knowledge graphs of n-tuples."""

__version__ = "0.2.0"

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ntkg.app.backtest import backtest as backtest
    from ntkg.app.compare import compare as compare
    from ntkg.app.fit import fit as fit
    from ntkg.app.model import Model as Model
    from ntkg.app.model import evaluate as evaluate
    from ntkg.app.model import load_model as load_model
    from ntkg.plots.charts import plot_overview as plot_overview
    from ntkg.plots.charts import plot_timeline as plot_timeline
    from ntkg.core.forecaster import Evidence as Evidence
    from ntkg.core.forecaster import Forecaster as Forecaster
    from ntkg.core.forecaster import register as register
    from ntkg.core.settings import Settings as Settings
    from ntkg.app.report import report as report
    from ntkg.app.table_files import write_table as write_table
    from ntkg.app.load import load as load
    from ntkg.data.pyg import from_temporal_data as from_temporal_data
    from ntkg.data.pyg import to_temporal_data as to_temporal_data
    from ntkg.errors import InputError as InputError

# Each name is imported on first use, so that commands start fast.
_MODULE_OF = {
    "load": "app.load",
    "fit": "app.fit",
    "evaluate": "app.model",
    "compare": "app.compare",
    "backtest": "app.backtest",
    "report": "app.report",
    "load_model": "app.model",
    "Model": "app.model",
    "plot_overview": "plots.charts",
    "plot_timeline": "plots.charts",
    "write_table": "app.table_files",
    "to_temporal_data": "data.pyg",
    "from_temporal_data": "data.pyg",
    "register": "core.forecaster",
    "Forecaster": "core.forecaster",
    "Evidence": "core.forecaster",
    "Settings": "core.settings",
    "InputError": "errors",
}
__all__ = list(_MODULE_OF)


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module 'ntkg' has no attribute {name!r}")
    return getattr(import_module(f"ntkg.{_MODULE_OF[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]

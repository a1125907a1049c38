"""Explained forecasts over temporal knowledge graphs of n-tuples."""

__version__ = "0.1.0"

from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ntkg.app.fit import fit as fit
    from ntkg.app.model import Model as Model
    from ntkg.app.model import evaluate as evaluate
    from ntkg.app.model import load_model as load_model
    from ntkg.core.charts import plot_overview as plot_overview
    from ntkg.core.charts import plot_timeline as plot_timeline
    from ntkg.core.forecaster import Evidence as Evidence
    from ntkg.core.forecaster import Forecaster as Forecaster
    from ntkg.core.forecaster import register as register
    from ntkg.core.settings import Settings as Settings
    from ntkg.core.table_files import write_table as write_table
    from ntkg.data.load import load as load
    from ntkg.data.pyg import from_temporal_data as from_temporal_data
    from ntkg.data.pyg import to_temporal_data as to_temporal_data
    from ntkg.errors import InputError as InputError

# Each name is imported on first use, so that commands start fast.
_MODULE_OF = {
    "load": "data.load",
    "fit": "app.fit",
    "evaluate": "app.model",
    "load_model": "app.model",
    "Model": "app.model",
    "plot_overview": "core.charts",
    "plot_timeline": "core.charts",
    "write_table": "core.table_files",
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


def _drop_stale_machine_code(package: Path) -> None:
    """numba keeps a function's cache through an upgrade that changes only what it calls."""
    changed = max((source.stat().st_mtime for source in package.glob("*/*.py")), default=0)
    for index in package.glob("*/__pycache__/*.nbi"):
        with suppress(OSError):  # another process was first, or the folder isn't ours
            if index.stat().st_mtime < changed:
                index.unlink()


_drop_stale_machine_code(Path(__file__).parent)

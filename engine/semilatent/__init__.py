"""Semilatent: explore collections whose labels are few, incomplete or wrong.

Names load on first use, so that importing the package costs nothing.
"""

from importlib import import_module
from typing import Any

_HOMES = {
    "Collection": "storage.collection",
    "DACmmst": "models.dac_mmst",
    "ExperimentSettings": "storage.experiment",
    "M2LATM": "models.m2latm",
    "NewClass": "workflows.new_classes",
    "Reviewer": "workflows.reviewing",
    "Run": "storage.run",
    "SemilatentError": "errors",
    "Settings": "storage.run",
    "experiment": "workflows.experimenting",
    "export": "workflows.exporting",
    "export_labels": "workflows.exporting",
    "import_source": "workflows.importing",
    "match_classes": "workflows.new_classes",
    "on_cluster": "cluster",
    "predict": "workflows.predicting",
    "relink": "workflows.relinking",
    "retrain": "workflows.retraining",
    "train": "workflows.training",
    "write_report": "workflows.reporting",
    "write_results": "workflows.experimenting.files",
}

__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'semilatent' has no attribute {name!r}")
    return getattr(import_module(f"semilatent.{_HOMES[name]}"), name)

"""Evenhand measures and discloses how a tabular model treats people.

The names in `__all__` are the public interface. Every submodule is internal.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from evenhand.errors import InputError

if TYPE_CHECKING:
    from evenhand.analyses.policy.standalone import EqualOpportunityTest, StatisticalParityTest
    from evenhand.api import audit
    from evenhand.report.exports import write_outputs
    from evenhand.result import Audit

__all__ = [
    "Audit",
    "EqualOpportunityTest",
    "InputError",
    "StatisticalParityTest",
    "audit",
    "write_outputs",
]

# Imported on first use, so that `evenhand --help` does not wait for scikit-learn.
_HOMES = {
    "audit": "api",
    "Audit": "result",
    "write_outputs": "report.exports",
    "EqualOpportunityTest": "analyses.policy.standalone",
    "StatisticalParityTest": "analyses.policy.standalone",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'evenhand' has no attribute '{name}'")
    return getattr(import_module(f"evenhand.{_HOMES[name]}"), name)

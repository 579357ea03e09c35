"""Evenhand measures and discloses how a tabular model treats people.

Start with `audit`, which returns an `Audit`; `write_outputs` makes its report. The names in
`__all__` are the public interface. Every submodule is internal.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from evenhand.errors import InputError

__all__ = [
    "Audit",
    "EqualOpportunityTest",
    "InputError",
    "StatisticalParityTest",
    "audit",
    "write_outputs",
]

# Imported on first use, so that `evenhand --help` does not wait for scikit-learn.
_MODULE_OF = {
    "audit": "api.auditing",
    "Audit": "api.result",
    "write_outputs": "report.exports",
    "EqualOpportunityTest": "analyses.policy.standalone",
    "StatisticalParityTest": "analyses.policy.standalone",
}

if TYPE_CHECKING:
    from evenhand.analyses.policy.standalone import EqualOpportunityTest, StatisticalParityTest
    from evenhand.api.auditing import audit
    from evenhand.api.result import Audit
    from evenhand.report.exports import write_outputs
else:
    # A type checker that saw this function would accept any misspelt name.
    def __getattr__(name: str) -> Any:
        if name not in _MODULE_OF:
            raise AttributeError(f"module 'evenhand' has no attribute '{name}'")
        return getattr(import_module(f"evenhand.{_MODULE_OF[name]}"), name)


def __dir__() -> list[str]:
    """List the public names, so that a notebook completes them before their first use."""
    return __all__

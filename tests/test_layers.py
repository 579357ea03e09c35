"""The engine's modules import one way, and never the dashboard."""

import ast
from pathlib import Path

PACKAGE = Path(__file__).parent.parent / "engine" / "evenhand"
# A module may import those that stand before it. `results` is every package's results.py.
LAYERS = """
    safe_text errors records bundle randomness kernels watchdog supervisor yaml_files files
    sampling intervals
    setting_types read_options results consistency definition result samples cluster execution
    data wording models inputs binding protected lowering groups reconciliation subject scope
    proxy counterfactuals attribution forecast verification remedies suites
    findings runner report api policy worker terminal __init__ cli __main__
""".split()  # noqa: SIM905


def layer(parts):
    return LAYERS.index("results" if parts[-1] == "results" else parts[0])


def imports(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (
                [f"evenhand.{alias.name}" for alias in node.names]
                if node.module == "evenhand"
                else [node.module]
            )


def test_layers_import_one_way():
    backwards = [
        (path.name, module)
        for path in PACKAGE.rglob("*.py")
        for module in imports(path)
        if module.startswith("evenhand.")
        and layer(module.split(".")[1:]) > layer(path.relative_to(PACKAGE).with_suffix("").parts)
    ]
    assert backwards == []


def test_the_engine_never_imports_the_dashboard():
    libraries = {module.split(".")[0] for path in PACKAGE.rglob("*.py") for module in imports(path)}
    assert "pandas" in libraries
    assert not libraries & {"streamlit", "plotly", "pages"}

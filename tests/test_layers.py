"""The engine's modules import one way, in no circle, and never the dashboard."""

import ast
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parent.parent / "engine" / "evenhand"
# A module may import its own layer and those before it. All that is saved and shown stands before
# any code that reads data or asks a model, and so cannot depend on it.
LAYERS = """
    records text errors storage settings stats STORED definition result SHOWN report
    runtime data models search exact subject attribution analyses runner api __init__
    worker cli __main__
""".split()  # noqa: SIM905
# In an analysis's package, a file's name says its layer. Any other file is its computation.
STORED = ("settings", "results", "stored", "consistency")
SHOWN = ("findings", "section", "view", "views", "words", "notes", "claims", "closing")


def module_name(path):
    return ".".join(path.relative_to(PACKAGE).with_suffix("").parts)


MODULES = {module_name(path): path for path in PACKAGE.rglob("*.py")}


def layer(module):
    package, *inside = module.split(".")
    name = inside[-1] if inside else ""
    if package in ("analyses", "subject") and name in STORED:
        return LAYERS.index("STORED")
    if package == "analyses" and name.split("_")[-1] in SHOWN:
        return LAYERS.index("SHOWN")
    return LAYERS.index(package)


def imported_names(path):
    """Every dotted name that a file imports, inside functions too, or holds as a string."""
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{path} has a relative import"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)
        elif isinstance(node, ast.Constant) and str(node.value).startswith("evenhand."):
            yield node.value


def engine_imports(path):
    found = set()
    for name in imported_names(path):
        package, _, inner = name.partition(".")
        if package == "evenhand":
            parent = inner.rpartition(".")[0]
            found.add(inner if inner in MODULES else parent)
    return found & MODULES.keys()


IMPORTS = {module: engine_imports(path) for module, path in MODULES.items()}


def test_layers_import_one_way():
    assert "result" in IMPORTS["runner"]
    backwards = [
        f"{module} imports {imported}"
        for module, imports in IMPORTS.items()
        for imported in imports
        if layer(imported) > layer(module)
    ]
    assert backwards == []


def test_no_modules_import_each_other_in_a_circle():
    assert set(TopologicalSorter(IMPORTS).static_order()) == MODULES.keys()


def test_no_analyses_compute_from_each_other_in_a_circle():
    needs = {}
    for module, imports in IMPORTS.items():
        if module.startswith("analyses.") and module.count(".") == 2:
            package = module.split(".")[1]
            others = {name.split(".")[1] for name in imports if name.startswith("analyses.")}
            needs.setdefault(package, set()).update(others - {package})
    order = list(TopologicalSorter(needs).static_order())
    assert order.index("groups") < order.index("drivers")


@pytest.mark.slow
def test_the_engine_never_imports_the_dashboard():
    names = {name for path in MODULES.values() for name in imported_names(path)}
    libraries = {name.split(".")[0] for name in names}
    assert "pandas" in libraries
    assert not libraries & {"streamlit", "pages"}


def test_the_engine_draws_its_figures_without_importing_plotly():
    users = {
        module
        for module, path in MODULES.items()
        if any(name.split(".")[0] == "plotly" for name in imported_names(path))
    }
    assert users == set()

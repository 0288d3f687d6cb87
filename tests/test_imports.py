"""Imports point down, and make no cycle. Those within functions and under TYPE_CHECKING count too."""

import ast
from functools import cache
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
LAYERS = [
    ("__main__", "testing", "handlers"),
    ("cli",),
    ("explore", "tasksets", "trainers"),
    ("inspect", "compare", "record", "bundle"),
    ("serve",),
    ("episodes",),
    ("tasks",),
    ("study",),
    ("questions",),
    ("gate",),
    ("learn",),
    *(
        (f"learn.{stage}",)
        for stage in ("writes", "refusals", "relations", "reads", "rules", "observe", "structure", "comparing")
    ),
    ("engine",),
    ("dialects",),
    ("projections",),
    ("capture",),
    ("events",),
    ("model",),
    ("values",),
    ("errors",),
]
DEPTHS = {name: depth for depth, names in enumerate(LAYERS) for name in names}


@cache
def imports():
    """By module, less the package's name: the modules that it imports."""
    files = {}
    for base in ROOT / "rea_sim", ROOT / "events", ROOT / "projections":
        for file in base.rglob("*.py"):
            name = ".".join(file.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")
            files[name.removeprefix("rea_sim.")] = file
    del files["rea_sim"]  # It only names what the others define.
    return {name: set(imported(file, files)) - {name} for name, file in files.items()}


def imported(file, modules):
    for node in ast.walk(ast.parse(file.read_text())):
        if isinstance(node, ast.Import | ast.ImportFrom):
            within = getattr(node, "module", None)
            for alias in node.names:
                names = [f"{within}.{alias.name}", within] if within else [alias.name]
                own = (name.removeprefix("rea_sim.") for name in names if name.startswith("rea_sim."))
                yield from [name for name in own if name in modules][:1]


def depth(module):
    parts = module.split(".")
    return DEPTHS.get(".".join(parts[:2])) or DEPTHS[parts[0]]


def test_imports_point_down():
    upward = [(name, other) for name, others in imports().items() for other in others if depth(other) < depth(name)]
    assert sorted(upward) == []


def test_no_modules_import_each_other():
    try:
        assert len(list(TopologicalSorter(imports()).static_order())) == len(imports())
    except CycleError as error:
        pytest.fail(" is imported by ".join(error.args[1]))

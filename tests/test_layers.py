"""Imports run down the layers only, and never in a circle."""

import ast
import graphlib
from pathlib import Path

ROOT = Path(__file__).parents[1]
LAYERS = [
    *("plots", "studies", "verbs", "methods", "scoring", "scorers", "rows"),
    *("stats", "datasets", "results", "blocks", "checks", "types", "version"),
]


def imports():
    """Return the modules of ocq that each one imports, even inside a function."""
    paths = {
        ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
        for path in (ROOT / "ocq").rglob("*.py")
    }
    found = {}
    for module, path in paths.items():
        found[module] = set()
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                found[module] |= {name.name for name in node.names} & paths.keys()
            elif isinstance(node, ast.ImportFrom):
                assert not node.level, f"{module} has a relative import"
                named = (f"{node.module}.{name.name}" for name in node.names)
                found[module] |= {n if n in paths else node.module for n in named} & paths.keys()
    return found


def test_no_module_imports_from_a_layer_above_its_own():
    def depth(module):
        return -1 if module == "ocq" else LAYERS.index(module.split(".")[1])

    pairs = [(module, used) for module, all_used in imports().items() for used in all_used]
    assert ("ocq.verbs.counting", "ocq.methods.counts") in pairs
    assert [pair for pair in pairs if depth(pair[1]) < depth(pair[0])] == []


def test_there_is_no_import_cycle():
    found = imports()
    assert set(graphlib.TopologicalSorter(found).static_order()) == set(found)


def test_no_two_classes_share_a_name():
    names = [
        node.name
        for path in (ROOT / "ocq").rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        if isinstance(node, ast.ClassDef)
    ]
    assert "Reference" in names
    assert {name for name in names if names.count(name) > 1} == set()

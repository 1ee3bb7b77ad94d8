import inspect
import json
import re
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import ocq

ROOT = Path(__file__).parents[1]
NOTEBOOKS = [path for path in (ROOT / "book").rglob("*.ipynb") if "_build" not in path.parts]


def run(*arguments):
    return subprocess.run(
        [sys.executable, *arguments], capture_output=True, text=True, check=True
    ).stdout


def test_importing_loads_no_heavy_library():
    loaded = run("-c", "import sys, ocq; print(*sys.modules)").split()
    heavy = {"matplotlib", "seaborn", "statsmodels", "sklearn", "dask", "scipy.optimize"}
    assert not heavy & {*loaded}


def test_every_public_function_has_an_example_and_a_reference_entry():
    listed = (ROOT / "book/reference/api.rst").read_text().split()
    for prefix, module in (("", ocq), ("datasets.", ocq.datasets)):
        for name in module.__all__:
            item = getattr(module, name)
            if inspect.isfunction(item):
                assert ">>>" in item.__doc__, name
            if callable(item):
                assert prefix + name in listed


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_every_cell_was_run_in_order_without_warnings(path):
    cells = [cell for cell in json.loads(path.read_text())["cells"] if cell["cell_type"] == "code"]
    assert [cell["execution_count"] for cell in cells] == list(range(1, len(cells) + 1))
    outputs = [output for cell in cells for output in cell["outputs"]]
    assert outputs and all(output.get("name") != "stderr" for output in outputs)


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_every_plot_has_alt_text_of_its_own(path):
    texts = [
        cell["metadata"].get("mystnb", {}).get("image", {}).get("alt", "")
        for cell in json.loads(path.read_text())["cells"]
        for output in cell.get("outputs", [])
        if any(kind.startswith("image/") for kind in output.get("data", {}))
    ]
    assert all(len(text.split()) >= 5 for text in texts), (
        "Set mystnb.image.alt in the cell's metadata."
    )
    assert len(set(texts)) == len(texts), "Draw one figure in each cell, and describe each."


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_notebooks_read_in_jupyterlab_and_guides_can_be_pasted(path):
    source = "\n".join("".join(cell["source"]) for cell in json.loads(path.read_text())["cells"])
    assert not re.search(r"^(```|:::)\{", source, re.M), "JupyterLab shows a directive as text."
    if path.parent.name not in ("methods", "reproductions"):
        assert "../results/" not in source and 'attrs["features"]' not in source


def test_the_quick_start_brackets_the_truth():
    rows = [line.split() for line in run(ROOT / "book/examples/quickstart.py").splitlines()[-5:]]
    for truth, estimate, low, high in (map(float, row) for row in rows):
        assert low <= truth <= high and abs(estimate - truth) < 0.1


def test_the_start_page_prints_and_draws_as_a_script():
    cells = json.loads((ROOT / "book/start.ipynb").read_text())["cells"]
    code = [cell for cell in cells if cell["cell_type"] == "code"]
    counting = "import matplotlib.pyplot as plt; plt.show = lambda: print(len(plt.get_fignums()))"
    printed = run("-c", "\n".join([counting, *("".join(cell["source"]) for cell in code)]))
    shown = ["".join(output.get("text", [])) for cell in code for output in cell["outputs"]]
    assert printed.split() == [*" ".join(shown).split(), "1"]


def test_the_audit_guide_shows_the_real_counts_of_its_letters(real_table):
    real_table("handwritten_qg")  # Its code needs the data, so it is in no cell that would be run.
    cells = json.loads((ROOT / "book/guides/audit.ipynb").read_text())["cells"]
    source = "\n".join("".join(cell["source"]) for cell in cells)
    *steps, last = "".join(re.findall(r"```python\n(.*?)```", source, re.S)).splitlines()
    names = {"ocq": ocq, "pd": pd}
    exec("\n".join(steps), names)
    for night in eval(last, names).itertuples():
        figures = f"{night.estimate:.2f} | {night.conf_low:.2f} | {night.conf_high:.2f}"
        assert re.search(rf"^\| {night.night} \| \S+ \| {re.escape(figures)} \|$", source, re.M)


def test_the_readme_shows_its_examples_real_output():
    code, shown = re.search(
        r"```python\n(.*?)```\s*```text\n(.*?)```", (ROOT / "README.md").read_text(), re.S
    ).groups()
    assert run("-c", code).split() == shown.split()


def test_the_readme_quotes_the_saved_results():
    readme, results = " ".join((ROOT / "README.md").read_text().split()), ROOT / "book/results"
    means = (
        pd.read_csv(results / "accuracy.csv").groupby(["board", "method"]).mean(numeric_only=True)
    )
    for board in means.index.unique("board"):
        error, covered, width = means.loc[board, "default"]
        rivals = means.loc[board].loc[["PAT", "trees"], "error"]
        rival = f"{rivals.min():.1f} ({rivals.idxmin()})"
        assert f"| {error:.1f} | {rival} | {covered:.1f}% | {width:.0f} |" in readme

    speed = pd.read_csv(results / "speed_peers.csv", index_col="Work", dtype=str)
    small = speed.loc["Default with interval, 500 rows"]
    assert f"{small['ocq, ms']} ms, {small['Speed-up']} times as fast" in readme
    large = pd.read_csv(results / "speed_scale.csv", index_col="Method", thousands=",")
    assert f"{large.loc['adaptive', '1,000,000 rows, ms'] / 1000:.0f} s for a million" in readme

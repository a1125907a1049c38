"""The notebooks as a site: their links and openings, and a page as Quarto builds it."""

import ast
import re
import shutil
import subprocess
from pathlib import Path

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output

ROOT = Path(__file__).parents[1]
NBS = ROOT / "nbs"


@pytest.fixture(scope="module")
def pages():
    """The cells of each notebook, by its path within nbs/."""
    paths = [path for path in NBS.rglob("*.ipynb") if ".ipynb_checkpoints" not in path.parts]
    assert paths
    return {
        path.relative_to(NBS).as_posix(): nbformat.reader.reads(path.read_text("utf-8")).cells
        for path in sorted(paths)
    }


def text_of(cell):
    return "".join(cell.source)


def test_every_link_leads_to_a_file(pages):
    broken = [
        f"{page} -> {target}"
        for page, cells in pages.items()
        for cell in cells
        if cell.cell_type == "markdown"
        for target in re.findall(r"\]\(([^)#:\s]+\.\w+)(?:#[^)]*)?\)", text_of(cell))
        if not ((NBS / page).parent / target).exists()
        and not (page == "index.ipynb" and (ROOT / target).exists())  # as the README sees it
    ]
    assert not broken, "\n".join(broken)


def test_the_sidebar_lists_every_page(pages):
    patterns = re.findall(r"[\w/*]+\.ipynb", (NBS / "sidebar.yml").read_text())
    listed = {path.relative_to(NBS).as_posix() for each in patterns for path in NBS.glob(each)}
    assert listed == set(pages)


def test_a_first_cell_holds_only_the_title_and_one_line(pages):
    """nbdev leaves anything else in that cell off the site."""
    opening = re.compile(r"# .+(\n+> .+)?(\n+- \w+: .+)*")  # the list is front matter
    assert not [page for page, cells in pages.items() if not opening.fullmatch(text_of(cells[0]))]


def test_imports_and_hidden_cells_are_folded(pages):
    """The site folds the cells that are collapsed in Jupyter."""

    def should_fold(code):
        statements = ast.parse(code).body
        imports = [each for each in statements if isinstance(each, ast.Import | ast.ImportFrom)]
        return re.search(r"^#\| *hide$", code, re.M) or 0 < len(imports) == len(statements)

    assert not [
        page
        for page, cells in pages.items()
        for cell in cells
        if cell.cell_type == "code"
        and not cell.metadata.get("jupyter", {}).get("source_hidden")
        and not re.search(r"^\s*[%!]\w", text_of(cell), re.M)
        and should_fold(text_of(cell))
    ]


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("quarto"), reason="Quarto is not on the PATH.")
def test_a_page_is_typeset_and_folded_and_needs_no_network(tmp_path):
    shutil.copy(ROOT / "settings.ini", tmp_path)
    (tmp_path / "ntkg").mkdir()
    (tmp_path / "nbs").mkdir()
    for name in ["_quarto.yml", "styles.css", *(path.name for path in NBS.glob("*.lua"))]:
        shutil.copy(NBS / name, tmp_path / "nbs")
    (tmp_path / "nbs/sidebar.yml").write_text("website:\n  sidebar:\n    contents: auto\n")
    folded = {"jupyter": {"source_hidden": True}}
    cells = [
        new_markdown_cell("# Title\n\n> Summary."),
        new_code_cell("import fractions", metadata=folded),
        new_markdown_cell(r"$$\sum_i \frac{a_i}{2} \tag{4, altered}$$"),
        new_code_cell("#| hide\nassert fractions", metadata=folded),
        new_code_cell("table", outputs=[new_output("display_data", {"text/html": "<b>1</b>"})]),
    ]
    nbformat.write(new_notebook(cells=cells), tmp_path / "nbs/index.ipynb")
    subprocess.run(["nbdev_docs", "--n_workers", "0"], cwd=tmp_path, check=True, timeout=300)

    page = (tmp_path / "_docs/index.html").read_text("utf-8")
    assert "<mfrac>" in page and '<span class="number">(4, altered)</span>' in page
    assert re.findall("<summary>(.*?)</summary>", page) == ["Imports", "Checks"]
    assert not re.search(r'<(script|link|img)[^>]*(src|href)="(https?:)?//', page)
    for sheet in (tmp_path / "_docs").rglob("*.css"):
        assert not re.search(r"""(@import|url\()[\s"']*(https?:)?//""", sheet.read_text("utf-8"))
    assert "fractions" not in (tmp_path / "README.md").read_text("utf-8")

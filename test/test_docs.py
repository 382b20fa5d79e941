import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support import HAS_OSMESA

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), ROOT / "models" / "README.md"]
EXAMPLES = [
    pytest.param(code, id=f"{page.stem}-{number}")
    for page in PAGES
    for number, code in enumerate(re.findall(r"```python\n(.*?)```", page.read_text(), re.DOTALL))
]


@pytest.mark.parametrize("code", EXAMPLES)
def test_an_example_runs(code, tmp_path, monkeypatch):
    (tmp_path / "example.py").write_text(code)
    shutil.copy(ROOT / "config" / "cells" / "block_over_divider.yaml", tmp_path / "my_cell.yaml")
    if ".render()" in code:
        if not HAS_OSMESA:
            pytest.skip("needs OSMesa")
        monkeypatch.setenv("MUJOCO_GL", "osmesa")
    subprocess.run([sys.executable, "example.py"], cwd=tmp_path, check=True, timeout=600)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / (path or page.name)
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", text).replace(" ", "-") for text in headings]

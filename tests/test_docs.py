"""Every Python example in the manual runs."""

import re
from pathlib import Path

import pytest

from tests.support import run_script

ROOT = Path(__file__).parent.parent
EXAMPLES = {
    page.name: "\n".join(re.findall(r"```python\n(.*?)```", page.read_text(), re.DOTALL))
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]
}


@pytest.mark.parametrize("page", sorted(n for n in EXAMPLES if "import pymr" in EXAMPLES[n]))
def test_the_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert run_script(EXAMPLES[page] + "\nprint('the end')").endswith("the end")

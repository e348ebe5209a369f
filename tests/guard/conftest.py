import importlib
import sys
import textwrap

import pytest

from tests.engines.conftest import cheap_forks, no_spinning_threads, past_the_first_fork  # noqa: F401


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(params=["project", "lib/site-packages"], ids=["own", "installed"])
def module_from(request, tmp_path, monkeypatch):
    """Imports source as a module of the package `depot`: the user's own, or put there by pip."""
    package = tmp_path / request.param / "depot"
    package.mkdir(parents=True)
    (package / "__init__.py").touch()
    monkeypatch.syspath_prepend(package.parent)

    def load(source, name="stock"):
        (package / f"{name}.py").write_text(textwrap.dedent(source))
        importlib.invalidate_caches()
        return importlib.import_module(f"depot.{name}")

    yield load
    for name in [name for name in sys.modules if name.partition(".")[0] == "depot"]:
        del sys.modules[name]

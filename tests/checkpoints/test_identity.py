"""A result is reused only for the same item and the same function."""

import datetime
import decimal
import random
import runpy
import subprocess
import sys
import threading
from collections import OrderedDict

import numpy as np
import pandas as pd
import pytest

import pymr
from tests.checkpoints.support import computed, refused, saved

SOURCE = """
import dataclasses, enum, functools, logging, re, sqlite3, threading, time
import numpy as np

RATE = 2
WORDS = {"alpha", "beta", "gamma", "delta", ("x", frozenset("abc"))}
TABLE = np.arange(5.0)
PATTERN = re.compile("a+")
LOCK, LOG, DATABASE = threading.Lock(), logging.getLogger(__name__), sqlite3.connect(":memory:")
CHAIN = None
for link in range(3000):
    CHAIN = [CHAIN, link]
RING = []
RING.append(RING)

class Mode(enum.Enum):
    FAST = 1

@dataclasses.dataclass
class Model:
    weight: int
    bias = 11

    def score(self, x):
        return self.weight * x + self.bias

    @functools.cached_property
    def double(self):
        return 2 * self.weight

MODEL = Model(3)

@functools.lru_cache
def helper(x):
    return x + 13

def adder(amount):
    return lambda x: x + amount

ADD = adder(17)

def work(x, extra, power=19, *, shift=23):
    with LOCK:
        LOG.debug("%s %s", DATABASE.execute("SELECT 1").fetchone(), PATTERN)
    try:
        known = str(x) in {"one", "two", "three"} or x in WORDS
    finally:
        pass
    parts = RATE, helper(x), ADD(x), MODEL.score(x), MODEL.double, TABLE[1], Mode.FAST.value
    return sum(parts) + extra + power + shift + known + CHAIN[1] + len(RING) + 29

f = functools.partial(work, extra=31)
"""


def defined(source, name="f"):
    namespace = {"__name__": "__main__"}
    exec(source, namespace)
    return eval(name, namespace)


@pytest.mark.parametrize(
    ("old", "new", "name"),
    [
        ("+ 29", "+ 29.0", "the code of `work`"),
        ("RATE = 2", "RATE = True", "the global `RATE` that `work` reads"),
        ('"gamma"', '"omega"', "`WORDS`"),
        ("arange(5.0)", "arange(5)", "`TABLE`"),
        ('"a+"', '"a*"', "`PATTERN`"),
        ("[CHAIN, link]", "[CHAIN, link or None]", "`CHAIN`"),
        ("x + 13", "x - 13", "the code of `helper`"),
        ("adder(17)", "adder(18)", "the variable `amount`"),
        ("power=19", "power=20", "the default of `power` in `work`"),
        ("shift=23", "shift=24", "the default of `shift`"),
        ("extra=31", "extra=32", "an argument of the `partial`"),
        ("Model(3)", "Model(4)", "`MODEL`"),
        ("bias = 11", "bias = 12", "the attribute `bias` of `Model`"),
        ("self.weight * x", "self.weight + x", "the code of `Model.score`"),
        ("FAST = 1", "FAST = 2", "`FAST`"),
    ],
)
def test_a_change_is_named(old, new, name, path):
    pymr.map(defined(SOURCE), range(3), checkpoint=path)
    with refused(path, f"another function: [^,]*{name}[^,]* has changed.\n.*checkpoint_key='v1'"):
        pymr.map(defined(SOURCE.replace(old, new)), range(3), checkpoint=path)


@pytest.mark.parametrize(
    ("setting", "use"),
    [
        ("args = argparse.Namespace(cache_dir='{}')", "args.cache_dir"),
        ("local = threading.local(); local.k = {}", "local.k"),
        ("shared = multiprocessing.Value('i', {})", "shared.value"),
        ("sys.argv = ['job.py', '{}']", "sys.argv[1]"),
        ("decimal.getcontext().prec = {}", "decimal.Decimal(x) / 7"),
        ("db = sqlite3.connect(folder / '{}.sqlite')", "db.total_changes"),
        ("__version__ = {}", "__version__"),
        ("frame = pandas.DataFrame(); frame.attrs['k'] = {}", "frame.attrs"),
    ],
)
def test_settings_that_are_easily_missed_count(setting, use, path, tmp_path_factory, monkeypatch):
    monkeypatch.setattr(sys, "argv", [])
    head = "import argparse, decimal, multiprocessing, pandas, pathlib, sqlite3, sys, threading\n"
    head += f"folder = pathlib.Path({str(tmp_path_factory.mktemp('data'))!r})\n"
    source = f"{head}{setting}\nf = lambda x: {use}"
    with decimal.localcontext():
        for _ in range(2):
            pymr.map(defined(source.format(3)), [1], checkpoint=path)
        with refused(path, "another function"):
            pymr.map(defined(source.format(4)), [1], checkpoint=path)


def test_the_code_of_an_installed_function_counts(tmp_path_factory, path):
    module = tmp_path_factory.mktemp("site-packages") / "project.py"
    module.write_text("f = lambda x: x")
    pymr.map(runpy.run_path(module)["f"], [1], checkpoint=path)
    module.write_text("f = lambda x: -x")
    with refused(path, "the source of"):
        pymr.map(runpy.run_path(module)["f"], [1], checkpoint=path)


def test_models_that_are_fitted_again_resume(path):
    source = """
import numpy as np
from scipy.spatial import KDTree
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.neighbors import KNeighborsClassifier

X = np.random.default_rng({}).random((100, 3))
words, tree = TfidfVectorizer().fit(["good cat", "bad dog"]), KDTree(X)
model = KNeighborsClassifier(3).fit(X, X[:, 0] > 0.5)
f = lambda i: (words.transform(["cat"]).sum(), tree.query([i, 0, 0]), model.predict([[i, 0, 0]]))
"""
    for _ in range(2):
        pymr.map(defined(source.format(0)), range(3), checkpoint=path)
    assert computed() == 0
    with refused(path, "`(model|tree)`.* and .*`(model|tree)`"):
        pymr.map(defined(source.format(1)), range(3), checkpoint=path)


def test_a_bound_instance_counts(path):
    pymr.map(defined(SOURCE, "Model(3).score"), range(3), checkpoint=path)
    with refused(path, "the object that the method is bound to"):
        pymr.map(defined(SOURCE, "Model(4).score"), range(3), checkpoint=path)


@pytest.mark.parametrize(
    ("f", "other"),
    [
        (np.sin, np.cos),
        (abs, float),
        ("{}a".format, "{}b".format),
        (pymr.kernels.twice, pymr.kernels.slow_twice),
        (np.frompyfunc(abs, 1, 1), np.frompyfunc(lambda x: x, 1, 1)),
    ],
)
def test_functions_without_bytecode_are_told_apart(f, other, path):
    for _ in range(2):
        pymr.map(f, [1, 2], checkpoint=path)
    assert computed() == 0
    with refused(path, "another function"):
        pymr.map(other, [1, 2], checkpoint=path)


def test_another_process_with_a_tidied_script_elsewhere_resumes(tmp_path, path):
    call = f"""
import pymr
def outer(item):
    import library
    return f(len(item)) + library.K
pymr.map(outer, [WORDS, ["a" * 9, "a" * int("9")], {{"k": Model(1)}}], checkpoint={str(path)!r})
print(pymr.last_run().items)
"""
    tidied = "# A comment.\n" + SOURCE.replace("23):\n", '23):\n    "Documented."\n\n    pass\n')

    def run(folder, source, library):
        (folder := tmp_path / folder).mkdir()
        (folder / "job.py").write_text(source + call)
        (folder / "library.py").write_text(library)
        command = ["env", f"PYTHONHASHSEED={folder.name}", sys.executable, folder / "job.py"]
        done = subprocess.run(command, capture_output=True, text=True)
        return done.stdout + done.stderr

    assert run("1", SOURCE, "K = 1") == "3\n"
    assert run("2", tidied, "K = 1\nUNUSED = 2") == "0\n"
    assert "the global `library.K` has changed" in run("3", SOURCE, "K = 2")


def test_a_key_vouches_for_earlier_results(path):
    def buggy(x):
        return 6 // (3 - x)

    def fixed(x):
        return x

    with pytest.raises(ZeroDivisionError):
        pymr.map(buggy, range(5), checkpoint=path)
    with refused(path, "index 1 has changed"):
        pymr.map(fixed, [0, 7], checkpoint=path, checkpoint_key="wrong")
    for key in ("fixed", None, "fixed"):
        assert pymr.map(fixed, range(5), checkpoint=path, checkpoint_key=key) == [2, 3, 6, 3, 4]
    with refused(path, "checkpoint_key='fixed', not 'other'"):
        pymr.map(fixed, range(5), checkpoint=path, checkpoint_key="other")
    with refused(path, "pass checkpoint_key='fixed'"):
        pymr.map(buggy, range(5), checkpoint=path)


def test_a_file_with_no_results_suits_any_job(path):
    with pytest.raises(TypeError):
        pymr.map(len, [-1], checkpoint=path)
    assert pymr.map(abs, [-2], checkpoint=path) == [2]


def test_map_and_starmap_differ(path):
    pymr.map(max, [(1, 2)], checkpoint=path)
    with refused(path, "is from `map` or `imap`"):
        pymr.starmap(max, [(1, 2)], checkpoint=path)


def distinct_items():
    return [
        *(1, 1.0, True, "1", b"1", 1j, 2**64 + 1, 0.0, -0.0, None, np.int64(1), np.float64(1)),
        *((1,), [1], {1}, frozenset({1}), {1: 1}, OrderedDict({1: 1}), bytearray(b"1")),
        *([[1], 2], [[1, 2]], {"a": 1, "b": 2}, {"b": 2, "a": 1}, range(1), range(2)),
        *(np.zeros(2), np.zeros((2, 1)), np.zeros(2, int), np.ma.array([0.0, 0], mask=[0, 1])),
        *(datetime.date(2020, 1, 1), datetime.datetime(2020, 1, 1), lambda: 1, lambda: 2),
        *(pd.Series([1]), pd.Series([2]), pd.Series([1], ["a"]), pd.DataFrame({"a": ["x"]})),
        *(pd.DataFrame({"a": ["y"]}), (threading.Lock(), 1), (threading.Lock(), 2)),
    ]


def test_items_are_told_apart_by_value_and_type():
    from pymr._checkpoints.items import ItemDigests

    digests = ItemDigests(on_class=id)
    each = [digests.of_row([item]) for item in distinct_items()]
    assert len(set(each)) == len(each)
    assert digests.of_columns([distinct_items()]) == b"".join(each)


@pytest.mark.parametrize("library", [pymr, pymr.serial])
@pytest.mark.parametrize("make", [list, lambda xs: (x for x in xs)])
def test_a_changed_item_is_named(library, make, path):
    library.map(str, make([0, 0, 1, 0]), checkpoint=path)
    with refused(path, "the one at index 2 has changed"):
        library.map(str, make([0, 0, True, 0]), checkpoint=path)


@pytest.mark.parametrize("make", [list, lambda xs: (x for x in xs)])
def test_an_item_that_cannot_be_compared_is_an_error(make, path):
    with pytest.raises(pymr.CheckpointError, match=r"index 1 .* generator"):
        pymr.map(list, make(["a", (x for x in "b")]), checkpoint=path)


def test_the_methods_of_items_count(path):
    def score(model):
        return model.score(1)

    pymr.map(score, defined(SOURCE, "[Model(1)]"), checkpoint=path)
    models = defined(SOURCE.replace("weight * x", "weight - x"), "[Model(1), Model(2)]")
    with refused(path, "the code of `Model.score`"):
        pymr.map(score, models, checkpoint=path)
    assert pymr.map(score, models, checkpoint=path, checkpoint_key=1) == [12, 12]


@pytest.mark.parametrize("library", [pymr, pymr.serial])
@pytest.mark.parametrize("make", [list, lambda xs: (x for x in xs)])
def test_a_function_may_change_its_own_item_but_not_a_shared_one(library, make, path):
    def take(stack):
        return stack.pop()

    for count in (3, 6):
        stacks = make([[0, x] for x in range(count)])
        assert library.map(take, stacks, checkpoint=path) == list(range(count))
    path.unlink()
    with pytest.warns(RuntimeWarning, match="a part in common"):
        library.map(take, make([list(range(9))] * 3), checkpoint=path)
    with refused(path, "a part in common"):
        library.map(take, make([list(range(9))] * 6), checkpoint=path)


RUNNING_TOTAL = """
total = 0
def f(x):
    global total
    total += x
    return total
"""


@pytest.mark.parametrize("library", [pymr, pymr.serial])
def test_a_function_with_state_is_not_resumed(library, path):
    with pytest.warns(RuntimeWarning, match="`total`"):
        assert library.map(defined(RUNNING_TOTAL), range(4), checkpoint=path) == [0, 1, 3, 6]
    with refused(path, "cannot be resumed: the global `total`"):
        library.map(defined(RUNNING_TOTAL), range(8), checkpoint=path)


@pytest.mark.parametrize("source", [RUNNING_TOTAL, "import random; f = lambda x: random.random()"])
def test_state_that_only_workers_have_changed_is_not_resumed(source, path):
    with pytest.warns(RuntimeWarning, match="will not simply resume"):
        pymr.map(defined(source), range(4), checkpoint=path, engine="fork")
    with refused(path, "cannot be resumed"):
        pymr.map(defined(source), range(8), checkpoint=path)


def test_state_that_first_changes_in_a_resumed_call_is_an_error(path):
    pymr.map(defined(RUNNING_TOTAL), [0, 0], checkpoint=path)
    with pytest.raises(pymr.CheckpointError, match="`total`"):
        pymr.map(defined(RUNNING_TOTAL), [0, 0, 1], checkpoint=path)


def test_a_key_vouches_for_state(path):
    calls = []

    def noted(x):
        calls.append(x)
        return x

    for count in (2, 4):
        pymr.map(noted, range(count), checkpoint=path, checkpoint_key=1)
    assert calls == saved(path) == [0, 1, 2, 3]


@pytest.mark.parametrize("engine", ["auto", "native"])
@pytest.mark.parametrize(
    ("f", "seed"),
    [(lambda x: random.random(), random.seed), (lambda x: np.random.rand(), np.random.seed)],
)
def test_draws_from_a_shared_generator_are_never_repeated(f, seed, engine, path):
    seed(0)
    with pytest.warns(RuntimeWarning, match="seed="):
        first = pymr.map(f, range(3), checkpoint=path, engine=engine)
    for key in (None, "v1"):
        seed(0)
        with refused(path, "shared random generator"):
            pymr.map(f, range(6), checkpoint=path, checkpoint_key=key)
    seed(1)
    results = pymr.map(f, range(6), checkpoint=path, checkpoint_key="v1")
    assert results[:3] == first and len(set(results)) == 6


def test_draws_by_the_input_or_the_consumer_are_no_obstacle(path):
    for count in (3, 6):
        random.seed(0)
        for _ in pymr.imap(abs, (random.random() for _ in range(count)), checkpoint=path):
            random.random()
    assert saved(path) == list(range(6))

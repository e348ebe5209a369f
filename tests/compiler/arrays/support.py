import textwrap

from tests.compiler import cases

MODULE = """
import numpy as np

V = np.arange(40.0) * 0.37 - 3
M = (np.arange(35.0) * 1.3 % 7).reshape(5, 7)
F = np.asfortranarray(M)
C = np.arange(60).reshape(3, 4, 5)
P = np.arange(30.0).reshape(10, 3)
"""


def check_native(table, module=""):
    cases.check_native(table, MODULE + textwrap.dedent(module))


def check_exact(table, module=""):
    cases.check_exact(table, MODULE + textwrap.dedent(module))

"""A module for each Python type that compiles. Each enters its own rules in the tables.

A module has the type's `Value`, its rules, and the methods that are easier to write in Python.
The translator reads those as it reads the user's helpers. In them, tests of a value's type are
decided while compiling, and `throw` is a real exception. `raise` hands the item to the interpreter:
TypeError for a type that is not covered, and ValueError for a value.
"""

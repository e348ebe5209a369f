"""Regular expressions: backtracking matchers, generated from the tree that `re` parses."""

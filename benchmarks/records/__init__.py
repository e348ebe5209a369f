"""Records: regular expressions, JSON Lines, dates and the rows of a DataFrame."""

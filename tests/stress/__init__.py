"""`make stress`: pymr under threads, forks, signals and scarce memory, checked against the loop."""

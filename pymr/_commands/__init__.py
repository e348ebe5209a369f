"""The subcommands of `pymr`, and how their results are printed."""

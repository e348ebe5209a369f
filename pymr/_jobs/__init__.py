"""The user's function and the call's options, as something that can be run."""

"""What every layer may use: errors, the log of a call, and process-wide hooks."""

import os
import signal

# A shell's background job ignores Ctrl-C, and so would every process that a test starts.
signal.signal(signal.SIGINT, signal.default_int_handler)
# Otherwise a fault in the compiler only leaves the function to the interpreter.
os.environ["PYMR_RAISE_FAULTS"] = "1"

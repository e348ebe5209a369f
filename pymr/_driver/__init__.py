"""The only scheduling code: order, back-pressure, first error, cancellation and progress."""

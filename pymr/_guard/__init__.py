"""Decides whether an item that ran in a forked worker did what it would have done in the loop.

An item can do two things besides giving a result. It can change state in its own process, which a
worker would lose: `reach` finds that state, `snapshot` compares it, and `watch` puts the parts
together. Or it can leave a trace outside, which cannot be taken back: `effects` hears of those
before they happen, `paths` orders the ones on files, and `descriptors` keeps a worker off the
caller's own. An item that changed state and left no trace can simply run again, in the caller.
"""

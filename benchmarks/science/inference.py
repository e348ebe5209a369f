"""Dynamic programming and clustering."""

import numpy as np

_rng = np.random.default_rng(3)
REFERENCE = "".join(_rng.choice(list("ACGT"), 80))
LOG_START = np.log(_rng.dirichlet(np.ones(6)))
LOG_TRANSITION = np.log(_rng.dirichlet(np.ones(6), 6))
LOG_EMISSION = np.log(_rng.dirichlet(np.ones(4), 6))
SAMPLES = _rng.normal(size=(300, 2)) + 3 * _rng.integers(0, 2, (300, 2))


def alignment(read, match=2, mismatch=-1, gap=-2):
    score = np.zeros((len(read) + 1, len(REFERENCE) + 1), dtype=int)
    for i in range(1, len(read) + 1):
        for j in range(1, len(REFERENCE) + 1):
            diagonal = score[i - 1, j - 1] + (
                match if read[i - 1] == REFERENCE[j - 1] else mismatch
            )
            score[i, j] = max(0, diagonal, score[i - 1, j] + gap, score[i, j - 1] + gap)
    return score.max()


def viterbi(observed):
    steps, states = len(observed), len(LOG_START)
    best = np.zeros((steps, states))
    previous = np.zeros((steps, states), dtype=np.int64)
    best[0] = LOG_START + LOG_EMISSION[:, observed[0]]
    for t in range(1, steps):
        for s in range(states):
            scores = best[t - 1] + LOG_TRANSITION[:, s]
            previous[t, s] = np.argmax(scores)
            best[t, s] = scores[previous[t, s]] + LOG_EMISSION[s, observed[t]]
    path = np.zeros(steps, dtype=np.int64)
    path[-1] = np.argmax(best[-1])
    for t in range(steps - 2, -1, -1):
        path[t] = previous[t + 1, path[t + 1]]
    return path


def k_means(seed, k=4):
    rng = np.random.default_rng(seed)
    centres = SAMPLES[rng.choice(len(SAMPLES), k, replace=False)]
    for _ in range(15):
        distances = ((SAMPLES[:, None, :] - centres[None, :, :]) ** 2).sum(axis=2)
        labels = distances.argmin(axis=1)
        for c in range(k):
            members = SAMPLES[labels == c]
            if len(members) > 0:
                centres[c] = members.mean(axis=0)
    return ((SAMPLES - centres[labels]) ** 2).sum()

"""Tables of partial results, and recurrences."""

from benchmarks.corpus.entries import entry, floats, ints

COINS = (1, 5, 10, 25, 50)
WEIGHTS = [3, 4, 7, 8, 9, 11, 13, 17]
VALUES = [4, 5, 10, 11, 13, 15, 19, 24]
PRICES = [0, 1, 5, 8, 9, 10, 17, 17, 20, 24, 30]
MOD = 10**9 + 7


def digits_of(n):
    digits = []
    while n:
        n, digit = divmod(n, 10)
        digits.append(digit)
    return digits[::-1]


@entry(ints(1, 200), loop_heavy=True)
def ways_to_pay(amount):
    ways = [0] * (amount + 1)
    ways[0] = 1
    for coin in COINS:
        for total in range(coin, amount + 1):
            ways[total] += ways[total - coin]
    return ways[amount]


@entry(ints(10, 400), loop_heavy=True)
def stair_climbs(steps):
    a, b, c = 0, 0, 1
    for _ in range(steps):
        a, b, c = b, c, (a + b + c) % MOD
    return c


@entry(ints(1, 100))
def fewest_coins(amount):
    best = [0] + [float("inf")] * amount
    for total in range(1, amount + 1):
        best[total] = min(best[total - coin] + 1 for coin in COINS if coin <= total)
    return best[-1]


@entry(ints(5, 60))
def knapsack(capacity):
    best = [0] * (capacity + 1)
    for weight, value in zip(WEIGHTS, VALUES, strict=True):
        for room in range(capacity, weight - 1, -1):
            best[room] = max(best[room], best[room - weight] + value)
    return best[capacity]


@entry(ints(10**8, 10**12), ints(10**8, 10**12))
def edit_distance(first, second):
    a, b = digits_of(first), digits_of(second)
    previous = list(range(len(b) + 1))
    for i, x in enumerate(a, 1):
        current = [i]
        for j, y in enumerate(b, 1):
            current.append(min(previous[j] + 1, current[-1] + 1, previous[j - 1] + (x != y)))
        previous = current
    return previous[-1]


@entry(ints(2, 20), ints(2, 20))
def grid_paths(rows, columns):
    paths = [[1] * columns for _ in range(rows)]
    for i in range(1, rows):
        for j in range(1, columns):
            paths[i][j] = paths[i - 1][j] + paths[i][j - 1]
    return paths[-1][-1]


@entry(ints(10**14, 10**18))
def longest_rise(number):
    digits = digits_of(number)
    lengths = []
    for i, digit in enumerate(digits):
        lengths.append(1 + max((lengths[j] for j in range(i) if digits[j] < digit), default=0))
    return max(lengths)


@entry(ints(1, 9))
def cut_rod(length):
    if length == 0:
        return 0
    return max(PRICES[cut] + cut_rod(length - cut) for cut in range(1, length + 1))


@entry(floats(0.3, 0.7), ints(5, 25))
def chance_of_majority(p, trials):
    chances = [1]
    for _ in range(trials):
        chances = [a * (1 - p) + b * p for a, b in zip([*chances, 0], [0, *chances], strict=True)]
    return sum(chances[trials // 2 + 1 :])

"""The plain functions that are timed. Worker processes import this, so it imports nothing."""


def slow_twice(n: int) -> int:
    doubled = 2 * n
    cell = [0]
    for _ in range(1000):
        cell[0] = doubled
    return cell[0]


def is_prime(n: int) -> bool:
    if n < 2:
        return False
    for divisor in range(2, n):  # noqa: SIM110
        if n % divisor == 0:
            return False
    return True


def collatz_steps(n: int) -> int:
    steps = 0
    while n != 1:
        n = n // 2 if n % 2 == 0 else 3 * n + 1
        steps += 1
    return steps


def mandelbrot(cx: float, cy: float) -> int:
    x = y = 0.0
    for step in range(200):
        if x * x + y * y > 4.0:
            return step
        x, y = x * x - y * y + cx, 2.0 * x * y + cy
    return 200


def square_plus_one(x: int) -> int:
    return x * x + 1


def count_words(text: str) -> int:
    return len(text.split())

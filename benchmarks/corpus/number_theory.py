"""Divisors, digits and primes."""

import math

from benchmarks.corpus.entries import entry, ints

WITNESSES = (2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37)


@entry(ints(1, 10**12), ints(1, 10**12), loop_heavy=True)
def euclid(a, b):
    while b:
        a, b = b, a % b
    return a


@entry(ints(1, 10**6), loop_heavy=True)
def totient(n):
    result = n
    p = 2
    while p * p <= n:
        if n % p == 0:
            while n % p == 0:
                n //= p
            result -= result // p
        p += 1
    if n > 1:
        result -= result // n
    return result


@entry(ints(1, 10**6))
def divisor_sum(n):
    total = 0
    for d in range(1, int(math.sqrt(n)) + 1):
        if n % d == 0:
            total += d
            if d != n // d:
                total += n // d
    return total


@entry(ints(1, 10**9), loop_heavy=True)
def is_happy(n):
    while n != 1 and n != 4:
        total = 0
        while n > 0:
            digit = n % 10
            total += digit * digit
            n //= 10
        n = total
    return n == 1


@entry(ints(10**11, 10**12))
def miller_rabin(n):
    if n < 2:
        return False
    if n in WITNESSES:
        return True
    if any(n % p == 0 for p in WITNESSES):
        return False
    d, s = n - 1, 0
    while d % 2 == 0:
        d //= 2
        s += 1
    for a in WITNESSES:
        x = pow(a, d, n)
        if x in (1, n - 1):
            continue
        for _ in range(s - 1):
            x = x * x % n
            if x == n - 1:
                break
        else:
            return False
    return True


@entry(ints(1, 10**9), ints(1, 10**9))
def extended_gcd(a, b):
    if b == 0:
        return a, 1, 0
    g, x, y = extended_gcd(b, a % b)
    return g, y, x - (a // b) * y


@entry(ints(10, 2000))
def count_primes(limit):
    sieve = [True] * (limit + 1)
    sieve[0] = sieve[1] = False
    for p in range(2, math.isqrt(limit) + 1):
        if sieve[p]:
            sieve[p * p :: p] = [False] * len(range(p * p, limit + 1, p))
    return sum(sieve)


@entry(ints(2, 10**6))
def prime_factors(n):
    factors = []
    d = 2
    while d * d <= n:
        while n % d == 0:
            factors.append(d)
            n //= d
        d += 1
    if n > 1:
        factors.append(n)
    return factors


@entry(ints(1, 10**7))
def is_armstrong(n):
    digits = [int(c) for c in str(n)]
    return n == sum(d ** len(digits) for d in digits)


@entry(ints(1, 10**15))
def fibonacci_mod(n, modulus=1_000_000_007):
    a, b = 0, 1
    for bit in reversed(range(n.bit_length())):
        a, b = a * (2 * b - a) % modulus, (a * a + b * b) % modulus
        if n >> bit & 1:
            a, b = b, (a + b) % modulus
    return a

"""Loans, bonds, options and tax."""

import math
from dataclasses import dataclass

from benchmarks.corpus.entries import entry, floats, ints

CASH_FLOWS = [-1000.0, 120.0, 180.0, 240.0, 300.0, 320.0, 280.0, 150.0]
BRACKETS = [(11_000, 0.10), (44_725, 0.12), (95_375, 0.22), (182_100, 0.24), (math.inf, 0.32)]


@dataclass
class Market:
    rate: float = 0.03
    volatility: float = 0.25

    def discount(self, years):
        return math.exp(-self.rate * years)


MARKET = Market()


def normal_cdf(x):
    return 0.5 * (1 + math.erf(x / math.sqrt(2)))


@entry(floats(50, 150), floats(80, 120), floats(0.1, 3))
def black_scholes(spot, strike, years):
    spread = MARKET.volatility * math.sqrt(years)
    d1 = (math.log(spot / strike) + (MARKET.rate + MARKET.volatility**2 / 2) * years) / spread
    return spot * normal_cdf(d1) - strike * MARKET.discount(years) * normal_cdf(d1 - spread)


@entry(floats(5e4, 8e5), floats(0.01, 0.09), ints(10, 30))
def monthly_payment(principal, annual_rate, years):
    rate = annual_rate / 12
    if rate == 0:
        return principal / (years * 12)
    return round(principal * rate / (1 - (1 + rate) ** (-years * 12)), 2)


@entry(floats(5e4, 3e5), floats(0.01, 0.07), floats(1800, 3000), loop_heavy=True)
def months_to_repay(balance, annual_rate, payment):
    months = 0
    while balance > 0 and months < 600:
        balance += balance * annual_rate / 12 - payment
        months += 1
    return months


@entry(floats(0.01, 0.08), floats(80, 120), ints(2, 30), loop_heavy=True)
def bond_yield(coupon_rate, price, years):
    low, high = -0.5, 1.0
    while high - low > 1e-8:
        guess = (low + high) / 2
        value, discount = 0.0, 1.0
        for _ in range(years):
            discount /= 1 + guess
            value += 100 * coupon_rate * discount
        if value + 100 * discount > price:
            low = guess
        else:
            high = guess
    return (low + high) / 2


@entry(floats(100, 2000), floats(0.0, 0.1), ints(10, 40), loop_heavy=True)
def pension_pot(deposit, annual_return, years):
    pot = 0.0
    for month in range(1, years * 12 + 1):
        pot = pot * (1 + annual_return / 12) + deposit
        if month % 12 == 0:
            pot -= min(pot * 0.005, 500.0)
            deposit *= 1.02
    return pot


@entry(floats(0.0, 0.3))
def net_present_value(rate):
    return sum(flow / (1 + rate) ** year for year, flow in enumerate(CASH_FLOWS))


@entry(floats(0, 400_000))
def income_tax(income):
    tax = 0
    lower = 0
    for upper, rate in BRACKETS:
        if income <= lower:
            break
        tax += (min(income, upper) - lower) * rate
        lower = upper
    return tax


@entry(floats(80, 120), floats(0.1, 0.5))
def american_put(spot, volatility, strike=100.0, rate=0.03, steps=24):
    dt = 1 / steps
    up = math.exp(volatility * math.sqrt(dt))
    p = (math.exp(rate * dt) - 1 / up) / (up - 1 / up)
    discount = math.exp(-rate * dt)
    values = [max(strike - spot * up ** (2 * j - steps), 0) for j in range(steps + 1)]
    for i in range(steps - 1, -1, -1):
        for j in range(i + 1):
            held = discount * (p * values[j + 1] + (1 - p) * values[j])
            values[j] = max(held, strike - spot * up ** (2 * j - i))
    return values[0]


@entry(ints(1, 2**31 - 2))
def max_drawdown(seed):
    price = peak = 100.0
    worst = 0.0
    for _ in range(252):
        seed = seed * 48271 % 2147483647
        price *= 1 + (seed / 2147483647 - 0.5) * 0.04
        peak = max(peak, price)
        worst = max(worst, 1 - price / peak)
    return worst

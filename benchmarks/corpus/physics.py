"""Small simulations, one for each item."""

import cmath
import math

from benchmarks.corpus.entries import entry, floats

G = 9.81
PLANCK, LIGHT, BOLTZMANN = 6.62607015e-34, 299_792_458, 1.380649e-23


@entry(floats(10, 60), floats(0.2, 1.3), loop_heavy=True)
def projectile_range(speed, angle):
    dt, drag = 0.02, 0.005
    x = y = 0.0
    vx, vy = speed * math.cos(angle), speed * math.sin(angle)
    while y >= 0:
        v = math.sqrt(vx * vx + vy * vy)
        vx -= drag * v * vx * dt
        vy -= (G + drag * v * vy) * dt
        x += vx * dt
        y += vy * dt
    return x


@entry(floats(-10, 10), floats(20, 35), loop_heavy=True)
def lorenz(x, rho):
    y, z, dt = 1.0, 20.0, 0.005
    for _ in range(300):
        dx, dy, dz = 10 * (y - x), x * (rho - z) - y, x * y - 8 / 3 * z
        x, y, z = x + dx * dt, y + dy * dt, z + dz * dt
    return z


@entry(floats(0, 2 * math.pi), floats(0, 0.9), loop_heavy=True)
def eccentric_anomaly(mean_anomaly, eccentricity):
    anomaly = math.pi
    for _ in range(50):
        error = anomaly - eccentricity * math.sin(anomaly) - mean_anomaly
        if abs(error) < 1e-12:
            break
        anomaly -= error / (1 - eccentricity * math.cos(anomaly))
    return anomaly


@entry(floats(0.1, 3), floats(0.5, 2))
def pendulum(theta, length, steps=50, dt=0.02):
    def slope(angle, velocity):
        return velocity, -G / length * math.sin(angle)

    omega = 0
    for _ in range(steps):
        k1 = slope(theta, omega)
        k2 = slope(theta + dt / 2 * k1[0], omega + dt / 2 * k1[1])
        k3 = slope(theta + dt / 2 * k2[0], omega + dt / 2 * k2[1])
        k4 = slope(theta + dt * k3[0], omega + dt * k3[1])
        theta += dt / 6 * (k1[0] + 2 * k2[0] + 2 * k3[0] + k4[0])
        omega += dt / 6 * (k1[1] + 2 * k2[1] + 2 * k3[1] + k4[1])
    return theta, omega


def simpson(f, a, b, n=40):
    h = (b - a) / n
    inner = sum((4 if i % 2 else 2) * f(a + i * h) for i in range(1, n))
    return h / 3 * (f(a) + inner + f(b))


def radiance(wavelength, temperature):
    exponent = PLANCK * LIGHT / (wavelength * BOLTZMANN * temperature)
    return 2 * PLANCK * LIGHT**2 / wavelength**5 / math.expm1(exponent)


@entry(floats(1000, 10_000))
def visible_radiance(temperature):
    return simpson(lambda w: radiance(w, temperature=temperature), 380e-9, 750e-9)


@entry(floats(10, 1e5), floats(1, 1000))
def rlc_response(frequency, resistance, inductance=1e-3, capacitance=1e-6):
    omega = 2 * math.pi * frequency
    impedance = resistance + 1j * omega * inductance + 1 / (1j * omega * capacitance)
    gain = resistance / impedance
    return 20 * math.log10(abs(gain)), cmath.phase(gain)


@entry(floats(0.05, 0.45), floats(50, 500))
def rod_temperature(diffusivity, hot_end):
    assert diffusivity <= 0.5, "the scheme is unstable"
    rod = [hot_end] + [20] * 15
    for _ in range(30):
        new = rod[:]
        for i in range(1, len(rod) - 1):
            new[i] = rod[i] + diffusivity * (rod[i - 1] - 2 * rod[i] + rod[i + 1])
        rod = new
    return rod[len(rod) // 2]


@entry(floats(-1.5, 1.5), floats(-1.5, 1.5))
def newton_basin(x, y):
    z = complex(x, y)
    for step in range(40):
        change = (z**3 - 1) / (3 * z**2)
        z -= change
        if abs(change) < 1e-9:
            return step
    return -1

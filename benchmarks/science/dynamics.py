"""Equations of motion and energies, on arrays of a few to a few hundred numbers."""

import numpy as np

MASSES = np.linspace(0.5, 2.0, 8)


def lorenz(state, sigma=10.0, rho=28.0, beta=8 / 3):
    x, y, z = state
    return np.array([sigma * (y - x), x * (rho - z) - y, x * y - beta * z])


def rk4(state):
    dt = 0.005
    for _ in range(300):
        k1 = lorenz(state)
        k2 = lorenz(state + 0.5 * dt * k1)
        k3 = lorenz(state + 0.5 * dt * k2)
        k4 = lorenz(state + dt * k3)
        state = state + dt / 6 * (k1 + 2 * k2 + 2 * k3 + k4)
    return state


def accelerations(positions):
    offsets = positions[np.newaxis, :, :] - positions[:, np.newaxis, :]
    squares = (offsets**2).sum(axis=2) + 0.05
    weights = MASSES / squares**1.5
    return (offsets * weights[:, :, np.newaxis]).sum(axis=1)


def n_body(start):
    positions = start.copy()
    velocities = np.zeros_like(positions)
    dt = 0.002
    for _ in range(200):
        velocities += dt * accelerations(positions)
        positions += dt * velocities
    return 0.5 * np.sum(MASSES * (velocities**2).sum(axis=1))


def heat(diffusivity):
    x = np.linspace(0, 1, 101)
    u = np.exp(-100 * (x - 0.5) ** 2)
    for _ in range(500):
        u[1:-1] += diffusivity * (u[2:] - 2 * u[1:-1] + u[:-2])
    return u


def lennard_jones(atoms):
    energy = 0.0
    for i in range(len(atoms)):
        for j in range(i + 1, len(atoms)):
            r = np.linalg.norm(atoms[i] - atoms[j])
            energy += 4 * (r**-12 - r**-6)
    return energy

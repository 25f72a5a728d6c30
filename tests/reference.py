"""The papers' formulas, written plainly in double precision."""

import numpy as np


def gram(kernel, x, y):
    if np.iscomplexobj(x):
        if kernel.name == "linear":
            return x.conj() @ y.T
        if kernel.name == "polynomial" and kernel.degree % 2 == 0:
            return np.abs(x.conj() @ y.T) ** kernel.degree + kernel.offset
        x, y = np.hstack([x.real, x.imag]), np.hstack([y.real, y.imag])
    if kernel.name in ("linear", "polynomial"):
        return (x @ y.T + kernel.offset) ** kernel.degree
    p, q = x[:, np.newaxis], y[np.newaxis]
    if kernel.name == "gaussian":
        return np.exp(-np.sum((p - q) ** 2, axis=2) / (2 * kernel.sigma**2))
    total = np.abs(p) + np.abs(q)
    return np.exp(-np.sum((p - q) ** 2 / np.where(total > 0, total, 1), axis=2) / kernel.sigma**2)


def centred(k):
    return k - k.mean(axis=0) - k.mean(axis=1, keepdims=True) + k.mean()


def algorithm_1(kernel, x, y, centered):
    def principal(k):
        values, vectors = np.linalg.eigh(k)
        return vectors[:, -1] / np.sqrt(values[-1])

    matrices = gram(kernel, x, x), gram(kernel, y, y), gram(kernel, x, y)
    k, k_received, k_cross = map(centred, matrices) if centered else matrices
    return abs(principal(k).conj() @ k_cross @ principal(k_received))

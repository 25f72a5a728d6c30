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


def mmd(k, n1, unbiased):
    xx, yy, xy = k[:n1, :n1], k[n1:, n1:], k[:n1, n1:]

    def within(block):
        return (
            (block.sum() - block.trace()) / (len(block) * (len(block) - 1))
            if unbiased
            else block.mean()
        )

    return len(k) * (within(xx) + within(yy) - 2 * xy.mean())


def features_of(k):
    values, vectors = np.linalg.eigh(k)
    return vectors * np.sqrt(values.clip(0))


def within_covariance(x, y):
    return (len(x) * np.cov(x.T, bias=True) + len(y) * np.cov(y.T, bias=True)) / (len(x) + len(y))


def hotelling(x, y, gamma=0):
    delta, covariance = y.mean(axis=0) - x.mean(axis=0), within_covariance(x, y)
    return (
        len(x)
        * len(y)
        / (len(x) + len(y))
        * delta
        @ np.linalg.solve(covariance + gamma * np.eye(len(delta)), delta)
    )


def kfda(k, n1, gamma):
    """The statistic, d1 and d2."""
    x, y = np.split(features_of(k), [n1])
    values = np.linalg.eigvalsh(within_covariance(x, y))
    d1, d2 = np.sum(values / (values + gamma)), np.linalg.norm(values / (values + gamma))
    return (hotelling(x, y, gamma) - d1) / (np.sqrt(2) * d2), d1, d2


def cross_correlation(k_x, k_y, gamma):
    def whitened(k):
        f = features_of(centred(k))
        values, vectors = np.linalg.eigh(f.T @ f / len(f) + gamma * np.eye(len(f)))
        return f @ vectors / np.sqrt(values)

    return whitened(k_x).T @ whitened(k_y) / len(k_x)

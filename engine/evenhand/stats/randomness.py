"""Random streams named for what they serve, so that no analysis disturbs another's draws."""

import hashlib

import numpy as np


def stream(seed: int, *purpose: object) -> np.random.Generator:
    digest = hashlib.sha256("\0".join(map(str, purpose)).encode()).digest()
    return np.random.default_rng([seed, int.from_bytes(digest[:8])])

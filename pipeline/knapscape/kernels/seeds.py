"""Seeds that depend on what a task is, never on when or where it runs."""

import hashlib

import numpy as np


def seed_for(root: int, *key: int | str) -> int:
    """The 63-bit seed of the stream that `key` names under the seed `root`."""
    digest = hashlib.sha256("\0".join(str(part) for part in key).encode()).digest()
    sequence = np.random.SeedSequence(root, spawn_key=np.frombuffer(digest, "<u4", count=4).tolist())
    return int(sequence.generate_state(1, np.uint64)[0]) >> 1

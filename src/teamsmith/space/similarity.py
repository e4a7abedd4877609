"""A robust hash of designs: alike designs get alike signatures.

A design is cut into fragments that say what it contains and where in the model that sits. The signature is their
MinHash, so the share of places at which two signatures agree estimates the share of fragments that they have in common.
"""

import hashlib
from collections import Counter
from collections.abc import Iterator
from itertools import chain
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from teamsmith.model.design import Design, place_of
from teamsmith.model.frozen import digest
from teamsmith.model.mission import Mission

Signatures: TypeAlias = NDArray[np.uint32]

SIGNATURE_LENGTH = 512
_BANDS = (2, 3, 4, 5)


class RobustHash:
    def __init__(self, mission: Mission) -> None:
        self._ranges = {parameter.name: parameter for parameter in mission.parameters}
        self._traits: dict[str, tuple[str, ...]] = {}
        for group in mission.groups:
            for path in group.members:
                # Names are left out of the content, so that the same part on another robot counts as the same.
                content = mission.by_path[path].model_dump(
                    mode="json", include={"kind", "properties", "own_properties"}
                )
                own = (f"place {place_of(path)}", f"content {digest(content)}")
                self._traits[path] = (*own, f"group {place_of(group.members[0])}") if group.maximum > 1 else own
        self._rows: dict[tuple[str, int], int] = {}
        self._hashes = np.empty((64, SIGNATURE_LENGTH), np.uint32)

    def signature(self, design: Design) -> Signatures:
        counts = Counter(
            chain.from_iterable(self._traits.get(path or "", ()) for path in (design.algorithm, *design.selected))
        )
        counts.update(self._value_traits(design))
        rows = [self._row(trait, number) for trait, count in counts.items() for number in range(count)]
        signature: Signatures = self._hashes[rows or [self._row("nothing", 0)]].min(axis=0)
        return signature

    def _value_traits(self, design: Design) -> Iterator[str]:
        for name, value in design.parameters.items():
            if not self._ranges[name].continuous:
                yield f"value {name} {value}"
            if isinstance(value, float):
                # Nearby values fall into the same bands more often than distant ones.
                share = 0.999 * self._ranges[name].share_of(value)
                yield from (f"band {name} {bands} {int(share * bands)}" for bands in _BANDS)

    def _row(self, trait: str, number: int) -> int:
        """A fragment is a trait with a number, so that having three of something is much like having four."""
        row = self._rows.get((trait, number))
        if row is None:
            self._rows[trait, number] = row = len(self._rows)
            if row == len(self._hashes):
                self._hashes = np.concatenate((self._hashes, self._hashes))
            noise = hashlib.shake_128(f"{trait} {number}".encode()).digest(4 * SIGNATURE_LENGTH)
            self._hashes[row] = np.frombuffer(noise, dtype="<u4")
        return row


def similarity(signature: Signatures, others: Signatures) -> NDArray[np.float64]:
    """From 0 (nothing in common) to 100 (the same), for one other signature or for each row of many."""
    return np.asarray(100.0 * np.count_nonzero(others == signature, axis=-1) / SIGNATURE_LENGTH)

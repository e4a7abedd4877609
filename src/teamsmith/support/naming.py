"""Keeps names apart."""


def claim(name: str, taken: set[str], stem: str | None = None) -> str:
    """The name if it is free, or else the first free one of `stem_2`, `stem_3` and so on. It is added to `taken`."""
    stem, number = name if stem is None else stem, 1
    while name in taken:
        number += 1
        name = f"{stem}_{number}"
    taken.add(name)
    return name

"""What the benchmarks of the papers share."""

import sys

import numpy as np


def chosen(parts, noun="part"):
    """The names on the command line, or else all."""
    if unknown := set(sys.argv[1:]) - parts.keys():
        sys.exit(f"There is no {noun} {min(unknown)}. Choose from: {', '.join(parts)}")
    return sys.argv[1:] or list(parts)


def claim(number, holds, figures):
    verdict = {True: "holds", False: "DOES NOT HOLD", None: "reported"}[holds if holds is None else bool(holds)]
    print(f"Claim {number} {verdict}: {figures}", flush=True)


def span(values, form=".1f"):
    return f"{np.min(values):{form}} to {np.max(values):{form}}"

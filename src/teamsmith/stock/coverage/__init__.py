"""Coverage path planning, in stages: pattern, field, lanes, ways and turns, ordering, sharing.

Points are complex numbers, x + iy.
"""

"""What robots can be told to do. Each order is one class, with its fields and its behaviour.

Its form in the protocol follows from its fields, and its docstring is published with that.
"""

from teamsmith.algorithm.orders import charge, climb, immediate, jobs, roam, tools, trips, visit, waiting  # noqa: F401 - they register

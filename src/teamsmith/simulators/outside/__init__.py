"""What the adapters for outside simulators share.

Each has a *driver*: a process that holds the simulator or the connection to it, and answers lines of JSON. It is sent
its set-up, and then one request for each step. To each it answers with `poses`, a row of x, y, heading and speed for
each robot, any `news` of variables and the simulator's `cpu` seconds so far; or else with an `error`.
"""

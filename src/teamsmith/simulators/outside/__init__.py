"""What the adapters for outside simulators share.

Each has a *driver*: a process that holds the simulator or the connection to it, and answers lines of JSON. It is sent
its set-up, and then one request for each step. To each it answers with `poses`, a row of x, y, heading and speed for
each robot, and any `news` of variables; or else with an `error`.
"""

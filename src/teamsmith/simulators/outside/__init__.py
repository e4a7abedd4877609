"""What the adapters for outside simulators share.

Each has a *driver*: a process that holds the simulator or the connection to it, and answers lines of JSON. It is sent
its set-up, and then a request for each move, which is a step or a part of one. It answers each with an `error`, or with
`poses` (x, y, heading and speed for each robot), any `news` of variables and the simulator's `cpu` seconds so far.
"""

"""What the simulators share that run as programs of their own."""

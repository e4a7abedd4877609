"""Messages between the algorithm and the robots, and packets among the robots."""

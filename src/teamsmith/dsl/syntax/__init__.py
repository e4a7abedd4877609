"""From text to a tree of statements, with located errors."""

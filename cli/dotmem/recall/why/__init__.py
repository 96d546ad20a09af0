"""`dotmem why`: from a place in the code to the commits, episodes, notes and documents behind it."""

"""One module for each command, with the function that Python users call."""

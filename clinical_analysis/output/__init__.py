"""Writing to the terminal and to files, whatever is written."""

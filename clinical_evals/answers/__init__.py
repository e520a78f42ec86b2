"""Reading an answer: its visible text, its citations and its statements. Start at answer.py."""

"""An answer as its reader reads it: the visible text, markers, reference lists and identifiers."""

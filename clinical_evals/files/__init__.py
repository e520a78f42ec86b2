"""Users' files, and the Hub's."""

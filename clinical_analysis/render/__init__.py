"""Results computed from runs, and the page, figures and files that show them."""

"""The solvers that `--solver` can name."""

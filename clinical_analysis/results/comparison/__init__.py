"""One run against another: differences, the verdict and the release gate."""

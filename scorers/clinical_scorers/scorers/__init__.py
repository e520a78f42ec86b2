"""What each scorer asks and what its verdicts mean, and the routine that they share."""

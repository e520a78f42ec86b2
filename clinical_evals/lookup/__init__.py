"""Looking up what a cited source really is and says."""

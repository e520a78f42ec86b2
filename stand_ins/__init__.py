"""What tests and benchmarks use in place of the outside world: loopback servers and public data."""

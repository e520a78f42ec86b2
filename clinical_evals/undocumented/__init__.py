"""All that leans on how Inspect behaves without saying so. Each module has a test that holds it."""

"""People who do not exist, drawn by code from a seed, for the demo and the tests."""

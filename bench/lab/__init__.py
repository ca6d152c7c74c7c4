"""What the benchmarks and the tests share: real processes, test hosts and a plain reference."""

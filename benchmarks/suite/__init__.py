"""The benchmarks that asv tracks. They need no data set."""

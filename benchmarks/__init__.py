"""Speed and memory, as ratios to a peer in the same run. Run `python -m benchmarks`."""

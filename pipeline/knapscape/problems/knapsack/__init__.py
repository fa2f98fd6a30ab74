"""The 0/1 knapsack problem: instances, heuristics, features, the optimum and file formats."""

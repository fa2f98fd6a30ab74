# @package _global_
method: improved

search:
  algorithm: novelty  # the file in pipeline/search/methods that method= sets up
  cap_gap: true  # the gap counts only up to min_gap, so that novelty decides among wins
  refresh_novelty: true  # members' novelty follows the archive as it grows
  move_rate: 0.8  # share of a win's children that get a move of many genes, not a one-gene mutation
  clip_features: true  # the descriptor sees features clipped to the coverage ranges
  crossover_rate: 0.2  # share of children that are a uniform crossover

meta:
  objective: solver_bins  # bins, solver_bins or pair_cells

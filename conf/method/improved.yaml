# @package _global_
method: improved

search:
  algorithm: novelty  # set by method=; novelty, spread or dominated, or own for a class of yours
  cap_gap: true  # a solver's lead counts only up to min_gap, so that novelty decides among wins
  refresh_novelty: true  # the parents' novelty is updated as new instances are made
  move_rate: 0.8  # share of a win's children that get a large change, not a small mutation
  clip_features: true  # the descriptor sees features clipped to the coverage ranges
  crossover_rate: 0.2  # share of children that are a uniform crossover

meta:
  objective: solver_bins  # the coverage to maximise: bins, solver_bins (each solver apart) or pair_cells (feature pairs)

# @package _global_
method: improved

search:
  cap_gap: true  # the gap counts only up to min_gap, so that novelty decides among wins
  refresh_novelty: true  # members' novelty follows the archive as it grows
  move_rate: 0.3  # share of children that get one of the domain's moves, not a one-gene mutation

meta:
  objective: solver_bins  # bins, solver_bins or pair_cells

# @package _global_
# The defaults for a user's problem, which problem=NAME chooses.
problem: null

portfolio: null  # the problem's own solvers, without the optimum
features: null  # all that the problem's features() gives

search:
  min_gap: null  # any lead that is more than a rounding error

coverage:
  ranges: {}

# @package _global_
problem: binpacking

portfolio: [FF, BF, WF, NF]  # first, best, worst and next fit; also FFD, BFD, optimum, or module.function
features: null

binpacking:
  items: 120  # for problem=binpacking
  min_items: 1  # the fewest, also while shrinking
  min_size: 20  # of an item
  max_size: 100  # of an item
  capacity: 150  # of every bin
  score: fill  # fill: the mean of (load / capacity)² over the bins in use; or bins: their number

search:
  min_gap: 1.0e-12  # any lead that is more than a rounding error

coverage:
  ranges: {}

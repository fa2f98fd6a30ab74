# @package _global_
defaults:
  - override /method: spread

problem: binpacking

portfolio: [FF, BF, WF, NF]  # also FFD, BFD, optimum, or the dotted name of a function
features: null

binpacking:
  items: 120  # for problem=binpacking
  min_size: 20
  max_size: 100
  capacity: 150  # of every bin
  score: fill  # fill: the mean of the bins' squared shares that are full; or bins: their number

search:
  min_gap: 1.0e-12  # any lead that is more than a rounding error

coverage:
  ranges: {}

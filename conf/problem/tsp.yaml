# @package _global_
defaults:
  - override /method: spread

problem: tsp

portfolio: [NN, Greedy, TwoOpt]  # also optimum, or the dotted name of a function
features: null

tsp:
  cities: 50  # for problem=tsp
  side: 1000  # coordinates are whole numbers from 0 to this

search:
  min_gap: 1

coverage:
  ranges: {}

# @package _global_
portfolio: null  # set by the argument SOLVER

against: null  # the rival; by default the best built-in heuristic of the solver's kind at home

solver:
  timeout: null  # seconds after which a call is a break; by default 100 times a call at home, and at least 10

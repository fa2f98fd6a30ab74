# @package _global_
# The defaults of a command. A file COMMAND-PROBLEM.yaml, if there is one, takes the place of COMMAND.yaml.
portfolio: null  # set by the argument SOLVER

search:
  generations: auto  # of one search; docs/reference/searches.md gives the number for each problem and kind of solver
  repeats: 4  # searches, each of which is one task
  population: 10  # climbs that one search makes side by side

blocks:
  evaluations: auto  # of one search; it grows with search.population and search.generations, and 0 switches it off

solver:
  timeout: auto  # seconds after which a call is a finding: 2, or 30 under against=none and measure=seconds

auto:  # what auto stands for: usually, for built-in heuristics, under against=none, for optimum's work, and on seconds
  heuristics: []
  generations: {usual: 500, heuristic: 500, cost: 2500, work: 500, seconds: 500}
  blocks: {usual: 50, heuristic: 50}  # blocks.evaluations over those of a search of single items
  held_by: {}  # a key of blocks is null if one of these is given
  near: 200  # the most generations with PATH
  for_hard_sets: {}  # other defaults for a band, and for optimum's work
  timeout: {usual: 2, heuristic: 2, cost: 30, seconds: 30}

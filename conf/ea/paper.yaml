variant: paper  # paper, or fitted: LP, QP and FR mutate one member, without crossover
population: 10  # members of the EA
budget: 100000  # evaluations a run
runs: 10  # runs per instance and strategy
shared_seeds: true  # all strategies draw the same random numbers in a run
auto:
  period: 100  # evaluations between two changes of the penalty
  start: 2.0  # the first penalty, in observed profit per unit of violation
  step: 0.02  # relative size of a change

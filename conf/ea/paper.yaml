variant: paper  # paper, or fitted: LP, QP and FR mutate one member, without crossover
population: 10  # members of the EA
budget: 100000  # evaluations a run
runs: 10  # runs per instance and strategy
shared_seeds: true  # all strategies draw the same random numbers in a run
auto:
  start: 1.5  # the first penalty, in observed profit per unit of violation
  window: 0.3  # the penalty changes after this many times sqrt(evaluations so far) more
  gain: 3.0  # it changes by the share gain * window's length / evaluations so far
  patience: 200  # windows without a better solution before it changes between the penalty and FR

variant: paper  # paper: as Liefooghe and Malan describe it; fitted: LP, QP, FR and auto only mutate
population: 10  # solutions that the evolutionary algorithm (EA) keeps
budget: 100000  # solutions evaluated in one run of the EA
runs: 10  # runs per instance and strategy
shared_seeds: null  # all strategies draw the same random numbers; by default only if they are among LP, QP, FR and BO, since ties favour the others
auto:
  start: 1.5  # the strategy auto's first penalty, as a multiple of the observed profit per excess weight
  window: 0.3  # the penalty changes after each window of this × sqrt(evaluations so far) evaluations
  gain: 3.0  # it changes by the factor 1 + gain × the window's length / evaluations so far
  patience: 200  # windows without a better solution before auto swaps between its penalty and feasibility rules

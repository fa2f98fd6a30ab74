machine:
  version: 0.1.0
  commit: c18006caf324e5e2a79326f85dcfd173879de75e
  python: 3.11.7
  packages:
    numpy: 2.4.6
    numba: 0.68.1
    cma: 4.6.0
    ray: 2.61.0
    pandas: 3.1.2
    pyarrow: 26.0.1
    scipy: 1.17.1
    scikit-learn: 1.9.1
    mlflow: 3.18.2
  cpu: AMD EPYC
  cores: 2

two-workers:
  evolve:
    speedup: 1.679
    speedup_by_round:
    - 1.61
    - 1.84
    - 1.64
    - 1.67
    - 1.62
    - 1.71
    speedup_of_two_serial_runs: 1.927
    task_ms: 36.72
    driver_ms_per_task: 1.747
  sweep:
    speedup: 1.773
    speedup_by_round:
    - 1.62
    - 2.06
    - 1.65
    - 1.77
    - 1.83
    - 1.75
    speedup_of_two_serial_runs: 1.939
    task_ms: 137.7
    driver_ms_per_task: 2.711

search:
  versions:
    digneapy: 0.3.0
    pyribs: 0.12.2
  milliseconds:
    digneapy: 5716.0
    paper: 6.681
    pyribs: 3406.0
    improved: 8.935
  speedup:
    digneapy:
      paper: 850.3
      improved: 649.8
    pyribs:
      paper: 498.9
      improved: 381.2

search-growth:
  search.generations=10000:
    paper: 13.86
    improved: 13.3
  knapsack.items=500:
    paper: 5.591
    improved: 5.996

search-parts:
  paper:
    features and keys: 115.2
    descriptor: 24.52
    four heuristics: 233.1
    archive: 227.8
    spacing test: 21.71
    breeding, siblings, copying and Python: 111.1
    whole: 733.4
  improved:
    features and keys: 113.1
    descriptor: 25.15
    four heuristics: 306.7
    archive: 257.5
    spacing test: 15.57
    breeding, siblings, copying and Python: 211.0
    whole: 929.0

plugin:
  numba: 1.021
  python: 3.278

ea:
  versions:
    deap: 1.4.4
    pymoo: 0.6.2
  budgets:
    knapscape: 100000
    deap: 1000
    pymoo: 300
  nanoseconds:
    knapscape:
      LP: 25.55
      QP: 26.36
      FR: 28.47
      BO: 64.81
      auto: 33.33
    deap:
      LP: 174900.0
      QP: 181200.0
      FR: 187100.0
      BO: 297700.0
    pymoo:
      FR: 670900.0
  speedup:
    deap:
      LP: 6366.0
      QP: 6573.0
      FR: 6574.0
      BO: 4506.0
    pymoo:
      FR: 23560.0
  auto_over_qp: 1.274

ea-parts:
  QP:
    as in a converged run: 17.64
    more accepted children: 4.984
    features and Python: 4.738
    whole: 27.36
  BO:
    as in a converged run: 45.66
    more accepted children: 9.724
    features and Python: 5.938
    whole: 61.32
  auto:
    as in a converged run: 20.98
    more accepted children: 7.616
    features and Python: 8.191
    whole: 36.79

start-up:
  help: 0.07521
  evolve --help: 0.1258
  misspelt key: 0.291
  wrong type: 0.4863
  generations past the limit: 0.5092
  items past the limit: 0.5153
  budget past the limit: 0.4497
  instances past the limit: 0.7412
  compiling for generate: 20.69
  compiling for sweep: 16.96
  generate: 17.93

growth:
  search.generations=1000:
    seconds: 0.827
    mb: 459.3
  search.generations=10000:
    seconds: 8.641
    mb: 836.4
  knapsack.items=50:
    seconds: 0.968
    mb: 454.2
  knapsack.items=500:
    seconds: 3.05
    mb: 523.7
  ea.budget=100000:
    seconds: 0.654
    mb: 382.0
  ea.budget=1000000:
    seconds: 3.508
    mb: 387.0
  benchmark.items=1000:
    seconds: 0.641
    mb: 382.2
  benchmark.items=10000:
    seconds: 1.702
    mb: 394.3
  benchmark.seeds=10:
    seconds: 10.62
    mb: 429.6
  benchmark.seeds=100:
    seconds: 99.57
    mb: 458.3

inspect:
  10000 from parquet:
    seconds: 2.465
    mb: 302.1
  10000 from csv:
    seconds: 2.573
    mb: 296.7
  100000 from parquet:
    seconds: 3.256
    mb: 607.3
  100000 from csv:
    seconds: 3.884
    mb: 597.7

full-size:
  evolve:
    seconds: 95.4
    total_mb: 1348.0
    kernel_share: 0.77
    kernel_share_while_working: 0.8297
    best_fitness: 134
  sweep:
    seconds: 103.3
    driver_mb: 432.7
    total_mb: 1121.0


own-problem:
  pyribs: 0.12.2
  microseconds:
    knapscape: 10.06
    archive: 126.6
    archive and solution set: 190.9
  ours over pyribs':
    archive: 0.08008
    archive and solution set: 0.05286
  at ten times the evaluations:
    time: 10.37
    memory: 9.917

release:
  paper: 0.9803
  improved: 0.9416
  eight features: 0.9763
  with a numba solver: 0.9654
  with a Python solver: 0.8202
  with a stochastic solver: 0.6108

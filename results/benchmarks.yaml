machine:
  version: 0.1.0
  commit: 255e2c9deb31ba615000f52c93141e5ad9206213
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
    speedup: 1.423
    speedup_at_equal_core_speed: 1.766
    task_ms: 44.68
    driver_ms_per_task: 2.923
    serial_driver_ms_per_task: 0.4617
    speedup_by_round:
    - 1.42
    - 1.48
    - 1.25
  sweep:
    speedup: 1.605
    speedup_at_equal_core_speed: 1.936
    task_ms: 213.1
    driver_ms_per_task: 5.722
    serial_driver_ms_per_task: 1.565
    speedup_by_round:
    - 1.6
    - 1.43
    - 1.81

search:
  versions:
    digneapy: 0.3.0
    pyribs: 0.12.2
  milliseconds:
    digneapy: 8365.0
    paper: 9.694
    pyribs: 3720.0
    improved: 12.83
  speedup:
    digneapy:
      paper: 862.9
      improved: 643.0
    pyribs:
      paper: 383.7
      improved: 293.9

# This part alone is from a run of its own, at commit 8ecf874, which stores 16-bit genes.
search-growth:
  search.generations=10000:
    paper: 13.74
    improved: 13.52
  knapsack.items=500:
    paper: 5.437
    improved: 5.646

search-parts:
  paper:
    features and keys: 160.0
    descriptor: 42.81
    four heuristics: 249.8
    archive: 284.7
    spacing test: 26.08
    breeding, siblings, copying and Python: 152.4
    whole: 915.8
  improved:
    features and keys: 173.2
    descriptor: 44.36
    four heuristics: 344.6
    archive: 331.6
    spacing test: 23.75
    breeding, siblings, copying and Python: 321.7
    whole: 1239.0

plugin:
  numba: 1.037
  python: 3.549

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
      LP: 45.16
      QP: 44.95
      FR: 45.83
      BO: 85.69
      auto: 57.8
    deap:
      LP: 189400.0
      QP: 171400.0
      FR: 154800.0
      BO: 414200.0
    pymoo:
      FR: 585500.0
  speedup:
    deap:
      LP: 4513.0
      QP: 3476.0
      FR: 3377.0
      BO: 4834.0
    pymoo:
      FR: 12360.0
  auto_over_qp: 1.271

ea-parts:
  QP:
    as in a converged run: 24.89
    more accepted children: 7.046
    features and Python: 6.403
    whole: 38.34
  BO:
    as in a converged run: 49.38
    more accepted children: 13.87
    features and Python: 5.009
    whole: 68.26
  auto:
    as in a converged run: 35.01
    more accepted children: 14.53
    features and Python: 11.77
    whole: 61.31

start-up:
  help: 0.0857
  evolve --help: 0.1249
  misspelt key: 0.2854
  wrong type: 0.4713
  generations past the limit: 0.4859
  items past the limit: 0.6303
  budget past the limit: 0.5084
  instances past the limit: 0.5811
  compiling for generate: 24.78
  compiling for sweep: 24.92
  generate: 19.37

growth:
  search.generations=1000:
    seconds: 0.942
    mb: 438.6
  search.generations=10000:
    seconds: 9.394
    mb: 849.0
  knapsack.items=50:
    seconds: 0.936
    mb: 439.8
  knapsack.items=500:
    seconds: 2.992
    mb: 538.8
  ea.budget=100000:
    seconds: 0.596
    mb: 378.9
  ea.budget=1000000:
    seconds: 4.177
    mb: 383.3
  benchmark.items=1000:
    seconds: 0.726
    mb: 378.9
  benchmark.items=10000:
    seconds: 3.193
    mb: 390.9
  benchmark.seeds=10:
    seconds: 14.75
    mb: 421.5
  benchmark.seeds=100:
    seconds: 136.6
    mb: 457.4

inspect:
  10000 from parquet:
    seconds: 3.024
    mb: 315.4
  10000 from csv:
    seconds: 2.361
    mb: 296.7
  100000 from parquet:
    seconds: 4.647
    mb: 598.9
  100000 from csv:
    seconds: 5.257
    mb: 615.4

full-size:
  evolve:
    seconds: 126.1
    total_mb: 1361.0
    kernel_share: 0.7028
    best_fitness: 134
  sweep:
    seconds: 131.9
    driver_mb: 434.6
    total_mb: 1113.0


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
    digneapy: 5337.0
    paper: 10.03
    spread: 14.47
    pyribs: 3538.0
    improved: 12.66
    dominated: 287.1
  speedup:
    digneapy:
      paper: 532.2
      improved: 452.0
      spread: 369.0
      dominated: 18.59
    pyribs:
      paper: 360.0
      improved: 310.7
      spread: 246.2
      dominated: 12.84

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

spread-growth:
  evaluations:
    task time: 10.54
    whole command: 1.773
    memory: 6.906
    peak MB:
    - 482.840576
    - 985.645056
  passes:
    task time: 7.953
    whole command: 1.55
    memory: 2.94
    peak MB:
    - 482.840576
    - 648.032256

diversity:
  paper:
    wins Def: 4,815.85 [4,416.85, 5,214.85], least 3436
    families Def: 28.35 [20.69, 36.01], least 5
    correlation bins Def: 5.55 [5.01, 6.09], least 3
    wins MaP: 7,446.15 [7,092.84, 7,799.46], least 5697
    families MaP: 45.00 [38.80, 51.20], least 15
    correlation bins MaP: 6.90 [6.56, 7.24], least 6
    wins MiW: 4,932.25 [4,581.17, 5,283.33], least 2538
    families MiW: 34.45 [26.49, 42.41], least 13
    correlation bins MiW: 5.85 [5.47, 6.23], least 4
    wins MPW: 9,782.75 [9,615.57, 9,949.93], least 8597
    families MPW: 108.75 [96.78, 120.72], least 60
    correlation bins MPW: 7.60 [7.11, 8.09], least 5
    held-out cells, 10 bins: 600.50 [583.48, 617.52], least 541
    held-out cells, 20 bins: 1,749.80 [1,694.66, 1,804.94], least 1534
    median margin: 234.35 [203.10, 265.60], least 68
    bins: 109.25 [105.25, 113.25], least 92
    published_bins: 109.20 [105.32, 113.08], least 92
    solver_bins: 263.90 [253.24, 274.56], least 232
    pair_cells: 2,375.55 [2,239.86, 2,511.24], least 1865
  improved:
    wins Def: 4,924.50 [4,543.10, 5,305.90], least 3625
    families Def: 89.55 [70.93, 108.17], least 30
    correlation bins Def: 6.80 [6.33, 7.27], least 5
    wins MaP: 7,370.55 [7,208.03, 7,533.07], least 6719
    families MaP: 358.05 [326.18, 389.92], least 258
    correlation bins MaP: 8.20 [7.81, 8.59], least 7
    wins MiW: 3,831.60 [3,625.58, 4,037.62], least 3045
    families MiW: 67.20 [56.39, 78.01], least 29
    correlation bins MiW: 6.75 [6.35, 7.15], least 5
    wins MPW: 8,970.30 [8,861.94, 9,078.66], least 8314
    families MPW: 603.50 [562.56, 644.44], least 432
    correlation bins MPW: 8.65 [8.30, 9.00], least 7
    held-out cells, 10 bins: 1,033.30 [1,011.04, 1,055.56], least 973
    held-out cells, 20 bins: 3,237.05 [3,148.61, 3,325.49], least 2974
    median margin: 75.30 [69.64, 80.96], least 54
    bins: 160.00, least 160
    published_bins: 166.00, least 166
    solver_bins: 631.80 [628.11, 635.49], least 616
    pair_cells: 10,391.65 [10,359.76, 10,423.54], least 10245
  spread:
    wins Def: 2,781.80 [2,744.47, 2,819.13], least 2601
    families Def: 1,214.15 [1,186.70, 1,241.60], least 1122
    correlation bins Def: 19.85 [19.62, 20.08], least 18
    wins MaP: 4,256.75 [4,212.26, 4,301.24], least 4047
    families MaP: 2,479.10 [2,448.90, 2,509.30], least 2360
    correlation bins MaP: 20.00, least 20
    wins MiW: 2,150.70 [2,090.95, 2,210.45], least 1805
    families MiW: 1,249.30 [1,211.32, 1,287.28], least 1058
    correlation bins MiW: 20.00, least 20
    wins MPW: 6,465.55 [6,439.82, 6,491.28], least 6369
    families MPW: 3,832.15 [3,810.63, 3,853.67], least 3748
    correlation bins MPW: 20.00, least 20
    held-out cells, 10 bins: 1,790.25 [1,781.38, 1,799.12], least 1759
    held-out cells, 20 bins: 6,526.75 [6,486.99, 6,566.51], least 6378
    median margin: 61.35 [58.72, 63.98], least 53
    bins: 160.00, least 160
    published_bins: 166.00, least 166
    solver_bins: 635.70 [634.33, 637.07], least 630
    pair_cells: 9,279.20 [9,223.08, 9,335.32], least 9053
  dominated:
    wins Def: 1,336.05 [1,276.85, 1,395.25], least 1040
    families Def: 638.10 [607.69, 668.51], least 487
    correlation bins Def: 20.00, least 20
    wins MaP: 3,079.75 [3,028.69, 3,130.81], least 2884
    families MaP: 1,885.00 [1,857.18, 1,912.82], least 1771
    correlation bins MaP: 20.00, least 20
    wins MiW: 673.30 [624.25, 722.35], least 483
    families MiW: 393.75 [363.31, 424.19], least 285
    correlation bins MiW: 20.00, least 20
    wins MPW: 4,039.70 [3,979.01, 4,100.39], least 3754
    families MPW: 2,487.00 [2,445.88, 2,528.12], least 2309
    correlation bins MPW: 20.00, least 20
    held-out cells, 10 bins: 1,860.00 [1,849.11, 1,870.89], least 1816
    held-out cells, 20 bins: 6,697.50 [6,655.82, 6,739.18], least 6527
    median margin: 32.60 [31.14, 34.06], least 26
    bins: 160.00, least 160
    published_bins: 166.00, least 166
    solver_bins: 616.00 [613.45, 618.55], least 605
    pair_cells: 7,570.60 [7,499.87, 7,641.33], least 7353
  spread on the paper's features:
    wins Def: 2,507.25 [2,444.29, 2,570.21], least 2166
    families Def: 1,101.35 [1,063.20, 1,139.50], least 952
    correlation bins Def: 19.30 [18.90, 19.70], least 17
    wins MaP: 3,870.85 [3,849.91, 3,891.79], least 3801
    families MaP: 2,352.45 [2,330.31, 2,374.59], least 2291
    correlation bins MaP: 20.00, least 20
    wins MiW: 1,823.30 [1,721.91, 1,924.69], least 1249
    families MiW: 1,101.90 [1,035.94, 1,167.86], least 814
    correlation bins MiW: 19.65 [19.34, 19.96], least 18
    wins MPW: 6,522.70 [6,496.46, 6,548.94], least 6429
    families MPW: 3,909.50 [3,884.00, 3,935.00], least 3818
    correlation bins MPW: 20.00, least 20
    held-out cells, 10 bins: 1,666.80 [1,660.02, 1,673.58], least 1635
    held-out cells, 20 bins: 6,030.90 [6,004.59, 6,057.21], least 5943
    median margin: 109.50 [106.93, 112.07], least 101
    bins: 160.00, least 160
    published_bins: 166.00, least 166
    solver_bins: 635.85 [634.15, 637.55], least 625
    pair_cells: 10,068.10 [10,036.83, 10,099.37], least 9936
  random sampling:
    wins Def: 0.00, least 0
    families Def: 0.00, least 0
    correlation bins Def: 0.00, least 0
    wins MaP: 7,458.50 [7,426.58, 7,490.42], least 7356
    families MaP: 7,458.50 [7,426.58, 7,490.42], least 7356
    correlation bins MaP: 11.10 [10.84, 11.36], least 10
    wins MiW: 0.30 [0.08, 0.52], least 0
    families MiW: 0.30 [0.08, 0.52], least 0
    correlation bins MiW: 0.30 [0.08, 0.52], least 0
    wins MPW: 26,654.80 [26,624.91, 26,684.69], least 26556
    families MPW: 26,654.80 [26,624.91, 26,684.69], least 26556
    correlation bins MPW: 12.00 [11.70, 12.30], least 11
    held-out cells, 10 bins: 797.55 [793.66, 801.44], least 780
    held-out cells, 20 bins: 2,527.10 [2,519.06, 2,535.14], least 2499
    median margin: 92.20 [91.81, 92.59], least 90
    bins: 145.65 [144.95, 146.35], least 143
    published_bins: 147.75 [146.96, 148.54], least 145
    solver_bins: 286.10 [284.10, 288.10], least 279
    pair_cells: 6,215.75 [6,191.99, 6,239.51], least 6092
  spread over improved:
    held-out cells, 10 bins: 1.74 [1.70, 1.77], least 1.59003
    held-out cells, 20 bins: 2.02 [1.97, 2.08], least 1.83872

learning:
  improved:
    learned:
      pair_cells: 29,468.05 [29,201.21, 29,734.89], least 28401
      held-out cells: 1,258.85 [1,217.65, 1,300.05], least 1078
    PCA:
      pair_cells: 29,056.10 [28,833.46, 29,278.74], least 27913
      held-out cells: 1,235.60 [1,216.29, 1,254.91], least 1180
    random networks:
      pair_cells: 25,125.00 [24,354.47, 25,895.53], least 21995
      held-out cells: 1,073.10 [1,018.54, 1,127.66], least 856
    all features, scaled:
      pair_cells: 28,175.80 [28,009.72, 28,341.88], least 27360
      held-out cells: 1,159.95 [1,144.33, 1,175.57], least 1085
    learned minus PCA:
      pair_cells: 411.95 [79.47, 744.43], least -771
      held-out cells: 23.25 [-15.71, 62.21], least -172
    learned minus random networks:
      pair_cells: 4,343.05 [3,571.52, 5,114.58], least 2011
      held-out cells: 185.75 [130.16, 241.34], least -75
    learned minus all features, scaled:
      pair_cells: 1,292.25 [969.00, 1,615.50], least 124
      held-out cells: 98.90 [51.43, 146.37], least -122
  spread:
    learned:
      pair_cells: 31,282.90 [31,186.90, 31,378.90], least 31000
      held-out cells: 1,768.30 [1,754.97, 1,781.63], least 1731
    PCA:
      pair_cells: 28,550.80 [28,343.87, 28,757.73], least 27569
      held-out cells: 1,721.45 [1,710.33, 1,732.57], least 1655
    random networks:
      pair_cells: 26,421.45 [25,908.19, 26,934.71], least 24107
      held-out cells: 1,652.95 [1,630.32, 1,675.58], least 1572
    all features, scaled:
      pair_cells: 30,374.95 [30,257.80, 30,492.10], least 29972
      held-out cells: 1,747.80 [1,739.67, 1,755.93], least 1720
    learned minus PCA:
      pair_cells: 2,732.10 [2,486.15, 2,978.05], least 1800
      held-out cells: 46.85 [28.82, 64.88], least -17
    learned minus random networks:
      pair_cells: 4,861.45 [4,337.67, 5,385.23], least 2808
      held-out cells: 115.35 [89.08, 141.62], least -18
    learned minus all features, scaled:
      pair_cells: 907.95 [786.73, 1,029.17], least 524
      held-out cells: 20.50 [6.69, 34.31], least -22

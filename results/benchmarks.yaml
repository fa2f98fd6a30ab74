machine:
  version: 0.2.0
  commit: f69bf0d677b48a8a281e4d992af1963ea33ed86f
  source: 56d829f4d9a70a54c042fe1b54b5c0126f8e586f7827c4aa685329cab6240722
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

stress-truth:
  breaks: 663
  with the harness's sign: 661
  the others:
  - - spread: 1.35
    - -0.00063
  - - order: 0.6
      scale: 0.9
    - -0.00402
  median of the reported loss over the harness's: 1.035
  runs with a break in:
    order: 50
    large: 50
    spread: 50
    unit: 50
    kinds: 50
    step: 50
    small: 50
    scale: 50
    items: 50
    runs: 46
    capacity: 2
  least break in items:
    200: 33
    250: 11
    150: 6

stress-same:
  best fit as a rule, against BF: 0 of 50
  two seeds of one stochastic rule: 0 of 50

stress-grid:
  16 samples a point:
    our calls over the grid's: 0.5371
    breaks of both, ours alone, the grid's alone:
    - 70
    - 2
    - 0
    rungs by which ours lie further out: -1.086
  24 samples a point:
    our calls over the grid's: 0.3581
    breaks of both, ours alone, the grid's alone:
    - 72
    - 0
    - 0
    rungs by which ours lie further out: -0.6389
  32 samples a point:
    our calls over the grid's: 0.2686
    breaks of both, ours alone, the grid's alone:
    - 72
    - 0
    - 0
    rungs by which ours lie further out: -0.3194
  64 samples a point:
    our calls over the grid's: 0.1343
    breaks of both, ours alone, the grid's alone:
    - 72
    - 0
    - 0
    rungs by which ours lie further out: -0.02778

stress-training:
  tuned at home:
    at home: -2.709
    unseen, mean: 2.241
    unseen, worst: 8.494
  tuned on the samples:
    at home: -1.81
    unseen, mean: 0.754
    unseen, worst: 4.818
  tuned on random instances:
    at home: -0.9315
    unseen, mean: 0.2322
    unseen, worst: 2.297
  unseen, the samples less tuned at home:
  - -1.487
  - -1.761
  - -1.212
  unseen, the samples less tuned on random instances:
  - 0.522
  - 0.216
  - 0.827

compare-same: 5 of 200

near-gaps:
  binpacking, middle:
    cells emptied: 116
    filled by near=gaps: 1.0
    with method=random: 0.2672
    and with near=like: 0.9052
  binpacking, top:
    cells emptied: 207
    filled by near=gaps: 1.0
    with method=random: 0.4734
    and with near=like: 0.3478
  knapsack, middle:
    cells emptied: 41
    filled by near=gaps: 1.0
    with method=random: 0.0
    and with near=like: 1.0
  knapsack, top:
    cells emptied: 234
    filled by near=gaps: 0.9444
    with method=random: 0.0
    and with near=like: 0.1667
  tsp, middle:
    cells emptied: 99
    filled by near=gaps: 1.0
    with method=random: 0.5455
    and with near=like: 0.899
  tsp, top:
    cells emptied: 307
    filled by near=gaps: 0.9935
    with method=random: 0.07166
    and with near=like: 0.2899

near-like:
  binpacking, set 3000:
    finds: 13028
    families without a given instance: 11405
    least share within a steered feature: 1.0
    least share within an unseen one: 0.906
    which is: kurtosis
  binpacking, set 3001:
    finds: 12961
    families without a given instance: 11458
    least share within a steered feature: 1.0
    least share within an unseen one: 0.9414
    which is: correlation two apart
  knapsack, set 3000:
    finds: 13049
    families without a given instance: 11509
    least share within a steered feature: 1.0
    least share within an unseen one: 0.8923
    which is: scatter round it
  knapsack, set 3001:
    finds: 12701
    families without a given instance: 11326
    least share within a steered feature: 1.0
    least share within an unseen one: 0.9158
    which is: scatter round it
  tsp, set 3000:
    finds: 11290
    families without a given instance: 10283
    least share within a steered feature: 1.0
    least share within an unseen one: 0.9637
    which is: area of the hull
  tsp, set 3001:
    finds: 12305
    families without a given instance: 11116
    least share within a steered feature: 1.0
    least share within an unseen one: 0.9317
    which is: fifth over second neighbour

near-selectors:
  binpacking:
    best single solver: 52.71
    alone: 52.65
    method=spread: 53.2
    method=random: 54.45
    uniform: 54.12
    from the source: 55.65
    method=spread, weighted: 52.98
    additions: 1180.0
    method=spread less alone: +0.5 [-0.6, +1.7]
    method=spread, weighted less alone: +0.3 [-0.9, +1.5]
    method=random less alone: +1.8 [+0.6, +3.0]
    from the source less alone: +3.0 [+1.9, +4.1]
    method=random less uniform: +0.3 [-0.7, +1.3]
  knapsack:
    best single solver: 53.46
    alone: 81.63
    method=spread: 76.42
    method=random: 84.26
    uniform: 79.2
    from the source: 86.7
    method=spread, weighted: 77.93
    additions: 2078.0
    method=spread less alone: -5.2 [-7.1, -3.3]
    method=spread, weighted less alone: -3.7 [-5.6, -1.8]
    method=random less alone: +2.6 [+1.8, +3.4]
    from the source less alone: +5.1 [+4.2, +5.9]
    method=random less uniform: +5.1 [+3.7, +6.4]
  tsp:
    best single solver: 64.17
    alone: 62.47
    method=spread: 59.47
    method=random: 63.04
    uniform: 63.57
    from the source: 66.22
    method=spread, weighted: 60.29
    additions: 1601.0
    method=spread less alone: -3.0 [-5.0, -1.0]
    method=spread, weighted less alone: -2.2 [-4.0, -0.3]
    method=random less alone: +0.6 [-0.2, +1.3]
    from the source less alone: +3.8 [+3.0, +4.5]
    method=random less uniform: -0.5 [-1.2, +0.2]

switching:
  5 x 100, 1,000 evaluations:
    mean rank: LP 1.07, QP 4.53, FR 5.20, BO 5.77, RS 3.70, LA 5.63, trees 2.10
    gap: LP 7.62, QP 11.03, FR 11.30, BO 14.03, RS 10.36, LA 12.38, trees 8.90, auto
      6.13
    LA against LP: 0 to 30, p 1.9e-09
    LA against RS: 4 to 26, p 5.9e-05
    trees against LP: 2 to 28, p 8.7e-07
    trees against RS: 28 to 2, p 8.7e-07
  5 x 100, 10,000 evaluations:
    mean rank: LP 1.43, QP 5.20, FR 5.60, BO 7.00, RS 4.10, LA 2.80, trees 1.87
    gap: LP 2.18, QP 3.97, FR 4.15, BO 9.51, RS 3.51, LA 2.76, trees 2.27, auto 0.98
    LA against LP: 3 to 27, p 8.4e-06
    LA against RS: 27 to 3, p 8.4e-06
    trees against LP: 10 to 20, p 0.099
    trees against RS: 30 to 0, p 1.9e-09
  5 x 100, 100,000 evaluations:
    mean rank: LP 1.67, QP 5.10, FR 5.33, BO 7.00, RS 4.47, LA 2.60, trees 1.83
    gap: LP 1.11, QP 1.61, FR 1.63, BO 5.31, RS 1.39, LA 1.18, trees 1.10, auto 0.70
    LA against LP: 6 to 24, p 0.0014
    LA against RS: 28 to 2, p 8.7e-07
    trees against LP: 14 to 16, p 0.86
    trees against RS: 29 to 1, p 5.8e-08
  10 x 250, 1,000 evaluations:
    mean rank: LP 1.43, QP 4.60, FR 5.07, BO 5.93, RS 3.90, LA 5.33, trees 1.73
    gap: LP 11.70, QP 13.46, FR 13.61, BO 10.62, RS 13.12, LA 14.12, trees 11.88,
      auto 10.80
    LA against LP: 0 to 30, p 1.9e-09
    LA against RS: 8 to 22, p 0.016
    trees against LP: 13 to 17, p 0.58
    trees against RS: 27 to 3, p 8.4e-06
  10 x 250, 10,000 evaluations:
    mean rank: LP 1.47, QP 5.20, FR 5.53, BO 7.00, RS 4.23, LA 3.00, trees 1.57
    gap: LP 4.16, QP 6.97, FR 7.11, BO 12.19, RS 6.56, LA 5.32, trees 4.25, auto 1.37
    LA against LP: 0 to 30, p 1.9e-09
    LA against RS: 29 to 1, p 5.8e-08
    trees against LP: 14 to 16, p 0.86
    trees against RS: 30 to 0, p 1.9e-09
  10 x 250, 100,000 evaluations:
    mean rank: LP 1.73, QP 5.03, FR 5.20, BO 7.00, RS 4.67, LA 3.03, trees 1.33
    gap: LP 1.48, QP 2.28, FR 2.31, BO 8.68, RS 2.18, LA 1.73, trees 1.45, auto 0.53
    LA against LP: 1 to 29, p 5.8e-08
    LA against RS: 28 to 2, p 8.7e-07
    trees against LP: 21 to 9, p 0.043
    trees against RS: 30 to 0, p 1.9e-09
  30 x 500, 1,000 evaluations:
    mean rank: LP 2.10, QP 3.83, FR 4.23, BO 5.97, RS 4.07, LA 5.60, trees 2.20
    gap: LP 15.19, QP 15.42, FR 15.89, BO 12.08, RS 12.83, LA 13.19, trees 15.29,
      auto 14.38
    LA against LP: 1 to 29, p 5.8e-08
    LA against RS: 10 to 20, p 0.099
    trees against LP: 17 to 13, p 0.58
    trees against RS: 26 to 4, p 5.9e-05
  30 x 500, 10,000 evaluations:
    mean rank: LP 1.40, QP 5.17, FR 5.53, BO 7.00, RS 4.17, LA 3.13, trees 1.60
    gap: LP 7.09, QP 9.76, FR 9.90, BO 14.42, RS 9.33, LA 8.23, trees 7.13, auto 3.29
    LA against LP: 0 to 30, p 1.9e-09
    LA against RS: 26 to 4, p 5.9e-05
    trees against LP: 12 to 18, p 0.36
    trees against RS: 30 to 0, p 1.9e-09
  30 x 500, 100,000 evaluations:
    mean rank: LP 1.47, QP 4.60, FR 4.93, BO 7.00, RS 5.27, LA 3.13, trees 1.60
    gap: LP 2.29, QP 3.24, FR 3.30, BO 11.16, RS 3.40, LA 2.72, trees 2.32, auto 0.63
    LA against LP: 0 to 30, p 1.9e-09
    LA against RS: 29 to 1, p 5.8e-08
    trees against LP: 14 to 16, p 0.86
    trees against RS: 30 to 0, p 1.9e-09

several:
  files, 100,000 evaluations:
    LP:
      mknapcb1: 1.094
      mknapcb5: 1.468
      mknapcb9: 2.26
      all: 1.608
      feasible: 1.0
      rank: 2.3
    QP:
      mknapcb1: 1.67
      mknapcb5: 2.166
      mknapcb9: 3.376
      all: 2.404
      feasible: 1.0
      rank: 6.467
    FR:
      mknapcb1: 1.68
      mknapcb5: 2.199
      mknapcb9: 3.328
      all: 2.403
      feasible: 1.0
      rank: 6.311
    BO:
      mknapcb1: 5.53
      mknapcb5: 8.529
      mknapcb9: 11.01
      all: 8.357
      feasible: 1.0
      rank: 9.0
    RS:
      mknapcb1: 1.443
      mknapcb5: 2.136
      mknapcb9: 3.417
      all: 2.332
      feasible: 1.0
      rank: 6.0
    LA:
      mknapcb1: 1.239
      mknapcb5: 1.712
      mknapcb9: 2.767
      all: 1.906
      feasible: 1.0
      rank: 3.667
    SR:
      mknapcb1: 1.382
      mknapcb5: 1.789
      mknapcb9: 2.322
      all: 1.831
      feasible: 1.0
      rank: 4.189
    EPS:
      mknapcb1: 1.463
      mknapcb5: 2.048
      mknapcb9: 3.049
      all: 2.187
      feasible: 1.0
      rank: 5.644
    auto:
      mknapcb1: 0.7465
      mknapcb5: 0.5141
      mknapcb9: 0.6459
      all: 0.6355
      feasible: 1.0
      rank: 1.011
    repair:
      mknapcb1: 0.6691
      mknapcb5: 0.4121
      mknapcb9: 0.4729
      all: 0.518
      feasible: 1.0
  files, 1,000,000 evaluations:
    auto:
      mknapcb1: 0.6616
      mknapcb5: 0.4489
      mknapcb9: 0.4486
      all: 0.5197
      feasible: 1.0
      rank: 1.0
  5 x 100:
    LP: 1.03, rank 2.00, feasible 1
    QP: 1.60, rank 3.00, feasible 1
    auto: 0.70, rank 1.00, feasible 1
  5 x 250:
    LP: 0.95, rank 2.00, feasible 1
    QP: 1.78, rank 3.00, feasible 1
    auto: 0.27, rank 1.00, feasible 1
  5 x 500:
    LP: 1.11, rank 2.00, feasible 1
    QP: 2.37, rank 3.00, feasible 1
    auto: 0.13, rank 1.00, feasible 1
  10 x 100:
    LP: 1.75, rank 2.00, feasible 1
    QP: 2.25, rank 3.00, feasible 1
    auto: 1.25, rank 1.00, feasible 1
  10 x 250:
    LP: 1.46, rank 2.00, feasible 1
    QP: 2.30, rank 3.00, feasible 1
    auto: 0.53, rank 1.00, feasible 1
  10 x 500:
    LP: 1.71, rank 2.00, feasible 1
    QP: 2.90, rank 3.00, feasible 1
    auto: 0.30, rank 1.00, feasible 1
  30 x 100:
    LP: 2.58, rank 1.97, feasible 1
    QP: 3.04, rank 3.00, feasible 1
    auto: 2.01, rank 1.03, feasible 1
  30 x 250:
    LP: 2.02, rank 2.00, feasible 1
    QP: 2.59, rank 3.00, feasible 1
    auto: 0.94, rank 1.00, feasible 1
  30 x 500:
    LP: 2.32, rank 2.00, feasible 1
    QP: 3.33, rank 3.00, feasible 1
    auto: 0.62, rank 1.00, feasible 1

learning-binpacking:
  improved:
    learned:
      pair_cells: 19,249.45 [19,124.84, 19,374.06], least 18701
      held-out cells: 991.85 [982.32, 1,001.38], least 945
    PCA:
      pair_cells: 18,589.55 [18,449.51, 18,729.59], least 17996
      held-out cells: 949.75 [938.32, 961.18], least 908
    random networks:
      pair_cells: 17,041.60 [16,523.84, 17,559.36], least 14796
      held-out cells: 911.25 [890.83, 931.67], least 847
    all features, scaled:
      pair_cells: 18,261.75 [18,103.98, 18,419.52], least 17537
      held-out cells: 942.45 [930.89, 954.01], least 907
    random instances:
      pair_cells: 2,631.15 [2,612.17, 2,650.13], least 2564
      held-out cells: 166.30 [163.81, 168.79], least 159
    learned minus PCA:
      pair_cells: 659.90 [471.81, 847.99], least -150
      held-out cells: 42.10 [27.12, 57.08], least -36
    learned minus random networks:
      pair_cells: 2,207.85 [1,709.10, 2,706.60], least 545
      held-out cells: 80.60 [60.21, 100.99], least -2
    learned minus all features, scaled:
      pair_cells: 987.70 [756.29, 1,219.11], least -120
      held-out cells: 49.40 [35.53, 63.27], least -29
    learned minus random instances:
      pair_cells: 16,618.30 [16,492.16, 16,744.44], least 16067
      held-out cells: 825.55 [815.89, 835.21], least 774
  spread:
    learned:
      pair_cells: 20,542.70 [20,451.69, 20,633.71], least 20045
      held-out cells: 1,062.45 [1,054.23, 1,070.67], least 1024
    PCA:
      pair_cells: 20,190.90 [20,079.56, 20,302.24], least 19880
      held-out cells: 1,075.20 [1,065.82, 1,084.58], least 1045
    random networks:
      pair_cells: 18,521.35 [17,951.83, 19,090.87], least 15896
      held-out cells: 1,019.10 [1,003.62, 1,034.58], least 951
    all features, scaled:
      pair_cells: 20,619.25 [20,503.63, 20,734.87], least 20140
      held-out cells: 1,049.10 [1,041.10, 1,057.10], least 1022
    random instances:
      pair_cells: 2,631.15 [2,612.17, 2,650.13], least 2564
      held-out cells: 166.30 [163.81, 168.79], least 159
    learned minus PCA:
      pair_cells: 351.80 [173.36, 530.24], least -780
      held-out cells: -12.75 [-26.72, 1.22], least -61
    learned minus random networks:
      pair_cells: 2,021.35 [1,438.22, 2,604.48], least 113
      held-out cells: 43.35 [24.18, 62.52], least -39
    learned minus all features, scaled:
      pair_cells: -76.55 [-219.67, 66.57], least -771
      held-out cells: 13.35 [2.89, 23.81], least -43
    learned minus random instances:
      pair_cells: 17,911.55 [17,812.46, 18,010.64], least 17411
      held-out cells: 896.15 [887.34, 904.96], least 853

learning:
  improved:
    learned:
      pair_cells: 28,992.65 [28,758.85, 29,226.45], least 28099
      held-out cells: 1,175.45 [1,150.31, 1,200.59], least 1052
    PCA:
      pair_cells: 29,056.10 [28,833.46, 29,278.74], least 27913
      held-out cells: 1,235.60 [1,216.29, 1,254.91], least 1180
    random networks:
      pair_cells: 25,125.00 [24,354.47, 25,895.53], least 21995
      held-out cells: 1,073.10 [1,018.54, 1,127.66], least 856
    all features, scaled:
      pair_cells: 28,175.80 [28,009.72, 28,341.88], least 27360
      held-out cells: 1,159.95 [1,144.33, 1,175.57], least 1085
    random instances:
      pair_cells: 12,078.85 [12,041.20, 12,116.50], least 11944
      held-out cells: 809.05 [805.01, 813.09], least 794
    learned minus PCA:
      pair_cells: -63.45 [-406.50, 279.60], least -1652
      held-out cells: -60.15 [-87.46, -32.84], least -169
    learned minus random networks:
      pair_cells: 3,867.65 [3,097.16, 4,638.14], least 1608
      held-out cells: 102.35 [42.67, 162.03], least -95
    learned minus all features, scaled:
      pair_cells: 816.85 [476.25, 1,157.45], least -296
      held-out cells: 15.50 [-18.28, 49.28], least -114
    learned minus random instances:
      pair_cells: 16,913.80 [16,672.93, 17,154.67], least 15974
      held-out cells: 366.40 [341.89, 390.91], least 246
  spread:
    learned:
      pair_cells: 31,524.45 [31,402.20, 31,646.70], least 31152
      held-out cells: 1,766.35 [1,754.56, 1,778.14], least 1725
    PCA:
      pair_cells: 29,458.35 [29,286.13, 29,630.57], least 28749
      held-out cells: 1,770.05 [1,757.18, 1,782.92], least 1739
    random networks:
      pair_cells: 26,710.50 [26,067.64, 27,353.36], least 23701
      held-out cells: 1,659.00 [1,627.01, 1,690.99], least 1552
    all features, scaled:
      pair_cells: 32,019.95 [31,937.63, 32,102.27], least 31736
      held-out cells: 1,800.00 [1,784.95, 1,815.05], least 1750
    random instances:
      pair_cells: 12,078.85 [12,041.20, 12,116.50], least 11944
      held-out cells: 809.05 [805.01, 813.09], least 794
    learned minus PCA:
      pair_cells: 2,066.10 [1,902.03, 2,230.17], least 1301
      held-out cells: -3.70 [-14.63, 7.23], least -55
    learned minus random networks:
      pair_cells: 4,813.95 [4,150.86, 5,477.04], least 2836
      held-out cells: 107.35 [75.10, 139.60], least -38
    learned minus all features, scaled:
      pair_cells: -495.50 [-654.97, -336.03], least -1091
      held-out cells: -33.65 [-52.10, -15.20], least -144
    learned minus random instances:
      pair_cells: 19,445.60 [19,330.70, 19,560.50], least 19087
      held-out cells: 957.30 [945.24, 969.36], least 919

diversity-own:
  paper:
    families: 178.90 [126.03, 231.77], least 95
    pair_cells: 47.30 [41.64, 52.96], least 36
    random_pair_cells: 114.30 [112.45, 116.15], least 110
  improved:
    families: 2,132.40 [2,037.49, 2,227.31], least 1924
    pair_cells: 277.90 [267.87, 287.93], least 261
    random_pair_cells: 113.70 [111.46, 115.94], least 108
  spread:
    families: 4,890.60 [4,842.94, 4,938.26], least 4741
    pair_cells: 208.50 [202.18, 214.82], least 198
    random_pair_cells: 113.40 [111.13, 115.67], least 108
  dominated:
    families: 4,867.70 [4,843.85, 4,891.55], least 4789
    pair_cells: 185.10 [181.02, 189.18], least 173
    random_pair_cells: 113.40 [111.13, 115.67], least 108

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
    families MPW: 108.65 [96.76, 120.54], least 60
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
    families MaP: 358.20 [326.25, 390.15], least 257
    correlation bins MaP: 8.20 [7.81, 8.59], least 7
    wins MiW: 3,831.60 [3,625.58, 4,037.62], least 3045
    families MiW: 67.20 [56.39, 78.01], least 29
    correlation bins MiW: 6.75 [6.35, 7.15], least 5
    wins MPW: 8,970.30 [8,861.94, 9,078.66], least 8314
    families MPW: 601.65 [560.90, 642.40], least 430
    correlation bins MPW: 8.65 [8.30, 9.00], least 7
    held-out cells, 10 bins: 1,033.30 [1,011.04, 1,055.56], least 973
    held-out cells, 20 bins: 3,237.05 [3,148.61, 3,325.49], least 2974
    median margin: 75.30 [69.64, 80.96], least 54
    bins: 160.00, least 160
    published_bins: 166.00, least 166
    solver_bins: 631.80 [628.11, 635.49], least 616
    pair_cells: 10,391.65 [10,359.76, 10,423.54], least 10245
  spread:
    wins Def: 2,671.75 [2,627.85, 2,715.65], least 2451
    families Def: 1,170.75 [1,148.14, 1,193.36], least 1071
    correlation bins Def: 19.95 [19.85, 20.05], least 19
    wins MaP: 3,878.10 [3,828.27, 3,927.93], least 3695
    families MaP: 2,242.35 [2,214.04, 2,270.66], least 2130
    correlation bins MaP: 20.00, least 20
    wins MiW: 1,965.40 [1,914.90, 2,015.90], least 1772
    families MiW: 1,131.65 [1,097.04, 1,166.26], least 1005
    correlation bins MiW: 19.95 [19.85, 20.05], least 19
    wins MPW: 6,063.90 [6,032.07, 6,095.73], least 5938
    families MPW: 3,596.90 [3,566.39, 3,627.41], least 3498
    correlation bins MPW: 20.00, least 20
    held-out cells, 10 bins: 1,847.05 [1,838.57, 1,855.53], least 1818
    held-out cells, 20 bins: 6,760.30 [6,731.05, 6,789.55], least 6668
    median margin: 39.40 [37.61, 41.19], least 33
    bins: 160.00, least 160
    published_bins: 166.00, least 166
    solver_bins: 633.40 [631.89, 634.91], least 625
    pair_cells: 8,991.00 [8,937.66, 9,044.34], least 8823
  dominated:
    wins Def: 1,313.75 [1,249.56, 1,377.94], least 997
    families Def: 636.60 [603.97, 669.23], least 487
    correlation bins Def: 20.00, least 20
    wins MaP: 3,075.30 [3,025.83, 3,124.77], least 2884
    families MaP: 1,881.55 [1,854.28, 1,908.82], least 1772
    correlation bins MaP: 20.00, least 20
    wins MiW: 685.50 [634.31, 736.69], least 483
    families MiW: 404.75 [373.62, 435.88], least 286
    correlation bins MiW: 20.00, least 20
    wins MPW: 4,030.80 [3,971.92, 4,089.68], least 3754
    families MPW: 2,481.20 [2,441.32, 2,521.08], least 2309
    correlation bins MPW: 20.00, least 20
    held-out cells, 10 bins: 1,858.65 [1,849.00, 1,868.30], least 1826
    held-out cells, 20 bins: 6,693.30 [6,653.90, 6,732.70], least 6548
    median margin: 32.65 [31.21, 34.09], least 28
    bins: 160.00, least 160
    published_bins: 166.00, least 166
    solver_bins: 615.75 [613.53, 617.97], least 608
    pair_cells: 7,535.50 [7,462.94, 7,608.06], least 7197
  spread on the paper's features:
    wins Def: 2,468.30 [2,414.67, 2,521.93], least 2251
    families Def: 1,030.15 [991.60, 1,068.70], least 893
    correlation bins Def: 19.55 [19.08, 20.02], least 16
    wins MaP: 3,640.85 [3,594.44, 3,687.26], least 3396
    families MaP: 2,153.40 [2,122.26, 2,184.54], least 1982
    correlation bins MaP: 20.00, least 20
    wins MiW: 1,762.25 [1,692.51, 1,831.99], least 1369
    families MiW: 1,050.75 [1,011.59, 1,089.91], least 899
    correlation bins MiW: 19.80 [19.61, 19.99], least 19
    wins MPW: 6,483.60 [6,450.58, 6,516.62], least 6379
    families MPW: 3,910.30 [3,884.19, 3,936.41], least 3786
    correlation bins MPW: 20.00, least 20
    held-out cells, 10 bins: 1,654.65 [1,647.58, 1,661.72], least 1621
    held-out cells, 20 bins: 5,973.60 [5,952.84, 5,994.36], least 5872
    median margin: 115.35 [111.40, 119.30], least 100
    bins: 160.00, least 160
    published_bins: 166.00, least 166
    solver_bins: 637.25 [635.88, 638.62], least 630
    pair_cells: 10,426.05 [10,405.77, 10,446.33], least 10357
  random sampling:
    wins Def: 0.05 [-0.05, 0.15], least 0
    families Def: 0.05 [-0.05, 0.15], least 0
    correlation bins Def: 0.05 [-0.05, 0.15], least 0
    wins MaP: 7,440.10 [7,396.18, 7,484.02], least 7258
    families MaP: 7,440.10 [7,396.18, 7,484.02], least 7258
    correlation bins MaP: 10.95 [10.63, 11.27], least 10
    wins MiW: 0.60 [0.19, 1.01], least 0
    families MiW: 0.60 [0.19, 1.01], least 0
    correlation bins MiW: 0.55 [0.19, 0.91], least 0
    wins MPW: 26,650.10 [26,593.37, 26,706.83], least 26427
    families MPW: 26,650.10 [26,593.37, 26,706.83], least 26427
    correlation bins MPW: 11.90 [11.69, 12.11], least 11
    held-out cells, 10 bins: 802.50 [797.56, 807.44], least 786
    held-out cells, 20 bins: 2,538.00 [2,528.41, 2,547.59], least 2505
    median margin: 91.95 [91.56, 92.34], least 90
    bins: 145.40 [144.68, 146.12], least 142
    published_bins: 147.60 [146.91, 148.29], least 145
    solver_bins: 287.95 [284.90, 291.00], least 279
    pair_cells: 6,216.60 [6,196.66, 6,236.54], least 6152
  spread over improved:
    held-out cells, 10 bins: 1.79 [1.75, 1.83], least 1.59965
    held-out cells, 20 bins: 2.10 [2.04, 2.15], least 1.85336

problems-wins:
  binpacking:
    spread:
      FF: 4873 in 1577 families
      BF: 8278 in 3447 families
      WF: 4013 in 1121 families
      NF: 2331 in 529 families
    paper:
      FF: 3787 in 67 families
      BF: 9522 in 59 families
      WF: 973 in 7 families
      NF: 0 in 0 families
    improved:
      FF: 5691 in 1680 families
      BF: 8750 in 3658 families
      WF: 3956 in 1090 families
      NF: 0 in 0 families
    "spread, 128 \xD7 1,000":
      FF: 72750 in 24307 families
      BF: 107513 in 44395 families
      WF: 59281 in 17516 families
      NF: 41240 in 10811 families
  tsp:
    spread:
      NN: 2291 in 516 families
      Greedy: 3738 in 1128 families
      TwoOpt: 9234 in 4647 families
    paper:
      NN: 4735 in 13 families
      Greedy: 8510 in 15 families
      TwoOpt: 9848 in 61 families
    improved:
      NN: 2448 in 525 families
      Greedy: 3390 in 923 families
      TwoOpt: 8562 in 4259 families
    "spread, 128 \xD7 1,000":
      NN: 43988 in 16732 families
      Greedy: 54043 in 18372 families
      TwoOpt: 119096 in 63199 families

worst:
  greedy_or_single:
    search: 1.998 1.998 1.998 1.996 1.999 1.999 1.998 1.994 1.992 1.998
    random, at most: 1.807
  Def:
    search: '1.1e+04'
    random, at most: 1270.0
  MaP:
    search: '11'
    random, at most: 4.208
  MiW:
    search: '1000'
    random, at most: 485.0
  WF:
    search: '1.95'
    random, at most: 1.667
  BFD:
    search: '1.5'
    random, at most: 1.5
  NN:
    search: 1.961 1.945 1.97 1.973 1.963 1.998 1.951 1.946 1.947 1.983
    random, at most: 1.658
  Greedy:
    search: '1.72'
    random, at most: 1.492
  TwoOpt:
    search: '1.688'
    random, at most: 1.406

learning-tsp:
  improved:
    learned:
      pair_cells: 11,211.35 [11,158.99, 11,263.71], least 11032
      held-out cells: 845.40 [838.36, 852.44], least 814
    PCA:
      pair_cells: 10,497.85 [10,410.21, 10,585.49], least 10175
      held-out cells: 802.60 [795.18, 810.02], least 773
    random networks:
      pair_cells: 9,981.70 [9,776.26, 10,187.14], least 9217
      held-out cells: 762.10 [748.45, 775.75], least 697
    all features, scaled:
      pair_cells: 10,545.45 [10,465.04, 10,625.86], least 10187
      held-out cells: 792.45 [787.47, 797.43], least 777
    random instances:
      pair_cells: 1,468.45 [1,455.79, 1,481.11], least 1421
      held-out cells: 173.80 [171.62, 175.98], least 168
    learned minus PCA:
      pair_cells: 713.50 [601.29, 825.71], least 333
      held-out cells: 42.80 [32.49, 53.11], least -2
    learned minus random networks:
      pair_cells: 1,229.65 [1,031.92, 1,427.38], least 305
      held-out cells: 83.30 [69.78, 96.82], least 16
    learned minus all features, scaled:
      pair_cells: 665.90 [580.13, 751.67], least 235
      held-out cells: 52.95 [43.94, 61.96], least 7
    learned minus random instances:
      pair_cells: 9,742.90 [9,691.88, 9,793.92], least 9604
      held-out cells: 671.60 [664.70, 678.50], least 638
  spread:
    learned:
      pair_cells: 11,436.90 [11,392.47, 11,481.33], least 11316
      held-out cells: 830.60 [824.89, 836.31], least 806
    PCA:
      pair_cells: 10,902.15 [10,850.41, 10,953.89], least 10647
      held-out cells: 815.90 [809.22, 822.58], least 788
    random networks:
      pair_cells: 10,208.20 [10,060.70, 10,355.70], least 9557
      held-out cells: 767.30 [754.64, 779.96], least 714
    all features, scaled:
      pair_cells: 11,621.05 [11,562.67, 11,679.43], least 11444
      held-out cells: 826.35 [817.77, 834.93], least 799
    random instances:
      pair_cells: 1,468.45 [1,455.79, 1,481.11], least 1421
      held-out cells: 173.80 [171.62, 175.98], least 168
    learned minus PCA:
      pair_cells: 534.75 [456.97, 612.53], least 295
      held-out cells: 14.70 [7.49, 21.91], least -29
    learned minus random networks:
      pair_cells: 1,228.70 [1,076.43, 1,380.97], least 656
      held-out cells: 63.30 [50.18, 76.42], least 14
    learned minus all features, scaled:
      pair_cells: -184.15 [-254.38, -113.92], least -464
      held-out cells: 4.25 [-3.93, 12.43], least -36
    learned minus random instances:
      pair_cells: 9,968.45 [9,920.60, 10,016.30], least 9820
      held-out cells: 656.80 [649.98, 663.62], least 633

---
machine:
  version: 0.2.0
  commit: 472da238f68a2ae756915ce58717d55f2137516a
  source: 56d829f4d9a70a54c042fe1b54b5c0126f8e586f7827c4aa685329cab6240722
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

limit-FF:
- '{''missed'': [20], ''lasts'': 1.6905} in 21 s, at random 1.5'
- '{''missed'': [], ''lasts'': 1.6905} in 17 s, at random 1.5'
- '{''missed'': [20], ''lasts'': 1.6905} in 17 s, at random 1.5'
- '{''missed'': [], ''lasts'': 1.6905} in 17 s, at random 1.5'
- '{''missed'': [20], ''lasts'': 1.69} in 17 s, at random 1.5'
- '{''missed'': [20], ''lasts'': 1.6905} in 17 s, at random 1.5'
- '{''missed'': [20], ''lasts'': 1.6905} in 17 s, at random 1.5'
- '{''missed'': [20], ''lasts'': 1.6905} in 17 s, at random 1.5'
- '{''missed'': [13], ''lasts'': 1.6905} in 17 s, at random 1.5'
- '{''missed'': [], ''lasts'': 1.6901} in 17 s, at random 1.5'

limit-BF:
- '{''missed'': [], ''lasts'': 1.6905} in 25 s, at random 1.5'
- '{''missed'': [13], ''lasts'': 1.6905} in 21 s, at random 1.5'
- '{''missed'': [20], ''lasts'': 1.6905} in 21 s, at random 1.5'
- '{''missed'': [], ''lasts'': 1.6905} in 20 s, at random 1.5'
- '{''missed'': [13, 20], ''lasts'': 1.6925} in 20 s, at random 1.5'
- '{''missed'': [], ''lasts'': 1.6905} in 22 s, at random 1.5'
- '{''missed'': [13, 20], ''lasts'': 1.6905} in 20 s, at random 1.5'
- '{''missed'': [], ''lasts'': 1.6905} in 20 s, at random 1.5'
- '{''missed'': [13], ''lasts'': 1.6905} in 21 s, at random 1.5'
- '{''missed'': [], ''lasts'': 1.6905} in 20 s, at random 1.5'

limit-FFD:
- '{''missed'': [], ''lasts'': 1.2222} in 17 s, at random 1.5'
- '{''missed'': [], ''lasts'': 1.2222} in 13 s, at random 1.5'
- '{''missed'': [], ''lasts'': 1.2222} in 13 s, at random 1.5'
- '{''missed'': [], ''lasts'': 1.2222} in 13 s, at random 1.5'
- '{''missed'': [], ''lasts'': 1.2222} in 13 s, at random 1.5'
- '{''missed'': [], ''lasts'': 1.2222} in 13 s, at random 1.5'
- '{''missed'': [], ''lasts'': 1.2222} in 13 s, at random 1.5'
- '{''missed'': [], ''lasts'': 1.2222} in 13 s, at random 1.5'
- '{''missed'': [], ''lasts'': 1.2222} in 13 s, at random 1.5'
- '{''missed'': [], ''lasts'': 1.2222} in 13 s, at random 1.5'

limit-Harmonic:
- '{''lasts'': 1.6908} in 26 s, at random 6'
- '{''lasts'': 1.6908} in 23 s, at random 6'
- '{''lasts'': 1.6908} in 22 s, at random 6'
- '{''lasts'': 1.6909} in 23 s, at random 6'
- '{''lasts'': 1.6908} in 23 s, at random 6'
- '{''lasts'': 1.6908} in 23 s, at random 6'
- '{''lasts'': 1.6908} in 22 s, at random 6'
- '{''lasts'': 1.6908} in 22 s, at random 6'
- '{''lasts'': 1.6908} in 22 s, at random 6'
- '{''lasts'': 1.6912} in 22 s, at random 6'

limit-harmonic_50:
- '{''lasts'': 1.69} in 30 s, at random 8'
- '{''lasts'': 1.6908} in 24 s, at random 6'
- '{''lasts'': 1.6895} in 24 s, at random 7'
- '{''lasts'': 1.6908} in 23 s, at random 7'
- '{''lasts'': 1.6902} in 23 s, at random 8'
- '{''lasts'': 1.6906} in 23 s, at random 7'
- '{''lasts'': 1.6912} in 23 s, at random 6'
- '{''lasts'': 1.6911} in 23 s, at random 7'
- '{''lasts'': 1.6912} in 23 s, at random 7'
- '{''lasts'': 1.691} in 23 s, at random 7'

limit-MPW:
- '{''worst'': ''fades'', ''lasting'': ''fades'', ''range'': ''grows''} in 14 s, at
  random 8.724'
- '{''worst'': ''fades'', ''lasting'': ''fades'', ''range'': ''grows''} in 9 s, at
  random 9.966'
- '{''worst'': ''fades'', ''lasting'': ''fades'', ''range'': ''grows''} in 9 s, at
  random 9.25'
- '{''worst'': ''fades'', ''lasting'': ''fades'', ''range'': ''grows''} in 8 s, at
  random 13.78'
- '{''worst'': ''fades'', ''lasting'': ''fades'', ''range'': ''grows''} in 9 s, at
  random 20.57'
- '{''worst'': ''fades'', ''lasting'': ''fades'', ''range'': ''grows''} in 10 s, at
  random 8.605'
- '{''worst'': ''fades'', ''lasting'': ''fades'', ''range'': ''grows''} in 7 s, at
  random 10.98'
- '{''worst'': ''fades'', ''lasting'': ''fades'', ''range'': ''grows''} in 9 s, at
  random 28.19'
- '{''worst'': ''fades'', ''lasting'': ''fades'', ''range'': ''grows''} in 10 s, at
  random 10.52'
- '{''worst'': ''fades'', ''lasting'': ''fades'', ''range'': ''grows''} in 8 s, at
  random 9'

limit-shuffled:
- '{''reported'': 1.5, ''measured again'': 1.4999} in 45 s, at random 1.419'
- '{''reported'': 1.5, ''measured again'': 1.5} in 37 s, at random 1.418'
- '{''reported'': 1.5, ''measured again'': 1.4999} in 37 s, at random 1.467'
- '{''reported'': 1.4989, ''measured again'': 1.4994} in 37 s, at random 1.423'
- '{''reported'': 1.4996, ''measured again'': 1.4992} in 41 s, at random 1.418'
- '{''reported'': 1.5, ''measured again'': 1.5} in 42 s, at random 1.426'
- '{''reported'': 1.4991, ''measured again'': 1.4992} in 41 s, at random 1.478'
- '{''reported'': 1.5, ''measured again'': 1.5} in 38 s, at random 1.434'
- '{''reported'': 1.4996, ''measured again'': 1.4996} in 40 s, at random 1.39'
- '{''reported'': 1.5, ''measured again'': 1.5} in 38 s, at random 1.424'

limit-NF:
- '{''missed'': [], ''lasts'': 1.9995} in 23 s, at random 1.75'
- '{''missed'': [], ''lasts'': 1.9995} in 20 s, at random 1.75'
- '{''missed'': [], ''lasts'': 1.9995} in 20 s, at random 1.667'
- '{''missed'': [], ''lasts'': 1.9995} in 20 s, at random 1.667'
- '{''missed'': [], ''lasts'': 1.9995} in 19 s, at random 1.75'
- '{''missed'': [], ''lasts'': 1.9997} in 20 s, at random 1.75'
- '{''missed'': [], ''lasts'': 1.9996} in 20 s, at random 1.75'
- '{''missed'': [], ''lasts'': 1.9996} in 20 s, at random 1.75'
- '{''missed'': [], ''lasts'': 1.9996} in 20 s, at random 1.75'
- '{''missed'': [], ''lasts'': 1.9995} in 20 s, at random 1.667'

worst-bugs:
  tie:
    items: '[2, 2, 2, 2, 2, 2, 2, 2, 2, 2]'
    precisions: '[[], [], [], [], [], [], [], [], [], []]'
  exact_fit:
    items: '[3, 3, 3, 3, 3, 3, 3, 3, 3, 3]'
    precisions: '[[], [], [], [], [], [], [], [], [], []]'
  overflow:
    items: '[3, 3, 3, 3, 3, 3, 3, 3, 3, 3]'
    precisions: '[[''0.975'', ''0.994'', ''0.998''], [''0.969'', ''0.996'', ''0.995''],
      [''0.977'', ''0.994'', ''0.994''], [''0.960'', ''0.994'', ''0.992''], [''0.967'',
      ''0.992'', ''0.987''], [''0.965'', ''0.995'', ''0.994''], [''0.977'', ''0.996''],
      [''0.978'', ''0.990'', ''0.994''], [''0.968'', ''0.994'', ''0.997''], [''0.970'',
      ''0.999'', ''0.997'']]'
  repeated_weight:
    items: '[2, 2, 2, 2, 2, 2, 2, 2, 2, 2]'
    precisions: '[[], [], [], [], [], [], [], [], [], []]'
  never_fits:
    items: '[2, 2, 2, 2, 2, 2, 2, 2, 2, 2]'
    precisions: '[[], [], [], [], [], [''0.929''], [], [], [''0.962''], []]'
  correct:
    items: '[0, 0, 0, 0, 0, 0, 0, 0, 0, 0]'
    precisions: '[[], [], [], [], [], [], [], [], [], []]'
  by_profit:
    items: '[2, 2, 2, 2, 2, 2, 2, 2, 2, 2]'
    precisions: '[[''0.971'', ''0.964''], [''0.953'', ''0.960''], [''0.948''], [''0.964'',
      ''0.969'', ''0.964''], [''0.937''], [''0.969'', ''0.977''], [''0.960''], [''0.955''],
      [''0.959'', ''0.983''], [''0.962'', ''0.982'']]'

---
machine:
  version: 0.2.0
  commit: 44b1e871e5f359b671e482c1e52262a2ca4ab0f2
  source: 56d829f4d9a70a54c042fe1b54b5c0126f8e586f7827c4aa685329cab6240722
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

limit-vectors:
- '{2: ''2'', 3: ''2'', 4: ''2'', 5: ''7/5''} in 231 s, at random 1.5'
- '{2: ''2'', 3: ''2'', 4: ''7/4'', 5: ''6/5''} in 229 s, at random 1.5'
- '{2: ''2'', 3: ''2'', 4: ''2'', 5: ''6/5''} in 223 s, at random 1.5'
- '{2: ''2'', 3: ''2'', 4: ''2'', 5: ''7/5''} in 242 s, at random 1.5'
- '{2: ''2'', 3: ''2'', 4: ''2'', 5: ''6/5''} in 207 s, at random 1.5'
- '{2: ''2'', 3: ''2'', 4: ''2'', 5: ''6/5''} in 235 s, at random 1.5'
- '{2: ''2'', 3: ''2'', 4: ''2'', 5: ''6/5''} in 212 s, at random 1.5'
- '{2: ''2'', 3: ''2'', 4: ''2'', 5: ''6/5''} in 222 s, at random 1.5'
- '{2: ''2'', 3: ''2'', 4: ''2'', 5: ''6/5''} in 226 s, at random 1.5'
- '{2: ''2'', 3: ''2'', 4: ''2'', 5: ''6/5''} in 226 s, at random 1.5'

---
machine:
  version: 0.2.0
  commit: 08b7bb3703b675eb24381d4c2554b3ec09470a25
  source: 56d829f4d9a70a54c042fe1b54b5c0126f8e586f7827c4aa685329cab6240722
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

limit-scheduling:
- '{2: ''7/6'', 3: ''11/9'', 4: ''5/4'', 5: ''19/15''} in 316 s, at random 1.193'
- '{2: ''7/6'', 3: ''11/9'', 4: ''5/4'', 5: ''19/15''} in 328 s, at random 1.201'
- '{2: ''7/6'', 3: ''11/9'', 4: ''5/4'', 5: ''19/15''} in 309 s, at random 1.188'
- '{2: ''7/6'', 3: ''11/9'', 4: ''5/4'', 5: ''19/15''} in 329 s, at random 1.192'
- '{2: ''7/6'', 3: ''11/9'', 4: ''5/4'', 5: ''19/15''} in 309 s, at random 1.215'
- '{2: ''7/6'', 3: ''11/9'', 4: ''5/4'', 5: ''19/15''} in 317 s, at random 1.197'
- '{2: ''7/6'', 3: ''11/9'', 4: ''5/4'', 5: ''19/15''} in 333 s, at random 1.183'
- '{2: ''7/6'', 3: ''11/9'', 4: ''5/4'', 5: ''19/15''} in 310 s, at random 1.189'
- '{2: ''7/6'', 3: ''11/9'', 4: ''5/4'', 5: ''19/15''} in 312 s, at random 1.186'
- '{2: ''7/6'', 3: ''11/9'', 4: ''5/4'', 5: ''19/15''} in 315 s, at random 1.187'

verdicts:
  the same, seeded:
    runs: 100
    generate: 0
    worst: 0
  the same, unseeded:
    runs: 100
    generate: 0
    worst: 0
  the same, summed in another order:
    runs: 100
    generate: 0
    worst: 0
  the same, on seconds:
    runs: 100
    generate: 0
    worst: 0
  1% better:
    runs: 40
    generate: 40
    worst: 40

---
machine:
  version: 0.2.0
  commit: cff91915b32573ec708356f46bd5ecc62f510e92
  source: 4997d44fff7b14e75e5a9befd62192ed0ce2e0e826902c69c8d31696700a19fd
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

start-up:
  help: 0.1062
  evolve --help: 0.3307
  misspelt key: 0.3237
  wrong type: 0.4941
  generations past the limit: 0.5074
  items past the limit: 0.512
  budget past the limit: 0.506
  instances past the limit: 0.509
  compiling for generate: 8.518
  compiling for sweep: 8.816
  reproduce preset=quick: 60.07

first-minutes:
  make run:
    ours: 59.23
    release: 66.04
    ratio: 0.8968
  generate:
    ours: 6.278
    release: 6.388
    ratio: 0.9779
  generate, creating MLflow's database:
    ours: 6.41
    release: 6.591
    ratio: 0.959

release:
  paper: 0.5752
  improved: 0.5626
  spread: 0.5637
  dominated: 1.054
  bin packing: 0.7428
  TSP: 1.011
  worst MPW: 2.441
  worst FF: 2.524
  worst NN: 2.036
  with a numba solver: 0.8915
  with a Python solver: 1.622

plugin:
  numba: 4.06
  python: 15.21

search:
  versions:
    digneapy: 0.3.0
    pyribs: 0.12.2
  milliseconds:
    digneapy: 4881.0
    paper: 6.474
    spread: 11.49
    pyribs: 2886.0
    improved: 8.74
    dominated: 311.2
  speedup:
    digneapy:
      paper: 753.8
      improved: 554.1
      spread: 421.4
      dominated: 15.68
    pyribs:
      paper: 455.0
      improved: 330.2
      spread: 251.1
      dominated: 9.269

passes:
  digneapy: 0.3.0
  knapsack:
    ms: 155.3
    digneapy, s: 19.53
    speedup: 125.8
    by round:
    - 126
    - 126
    - 123
  binpacking:
    ms: 283.9
    digneapy, s: 676.4
    speedup: 2383.0
    by round:
    - 2331
    - 2394
    - 2383
  tsp:
    ms: 1035.0
    digneapy, s: 282.3
    speedup: 275.1
    by round:
    - 273
    - 280
    - 275

rules:
  formula:
    microseconds an evaluation in Python: 1697.0
    share inside the rule: 0.7937
    microseconds an evaluation in numba: 55.82
    speedup: 30.3
  cases:
    microseconds an evaluation in Python: 1730.0
    share inside the rule: 0.7938
    microseconds an evaluation in numba: 177.2
    speedup: 9.763
  loop:
    microseconds an evaluation in Python: 5522.0
    share inside the rule: 0.8622
    microseconds an evaluation in numba: 45.72
    speedup: 119.9

own-problem:
  pyribs: 0.12.2
  microseconds:
    knapscape: 48.65
    knapscape, spread: 65.67
    archive: 167.7
    archive and solution set: 255.2
  ours over pyribs':
    archive: 0.2898
    archive and solution set: 0.1906
  at ten times the evaluations:
    time: 10.29
    memory: 8.969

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
      LP: 22.18
      QP: 22.39
      FR: 22.15
      BO: 52.09
      auto: 28.3
    deap:
      LP: 133900.0
      QP: 135600.0
      FR: 134200.0
      BO: 231600.0
    pymoo:
      FR: 491200.0
  speedup:
    deap:
      LP: 6050.0
      QP: 6059.0
      FR: 6056.0
      BO: 4441.0
    pymoo:
      FR: 22170.0
  auto_over_qp: 1.263

techniques:
  numba function:
    nanoseconds: 438.7
    speedup: 303.6
  Python function:
    nanoseconds: 10460.0
    speedup: 12.71
  SR:
    nanoseconds: 1133.0
    speedup: 117.3
  EPS:
    nanoseconds: 266.1
    speedup: 498.6
  repair:
    nanoseconds: 1434.0
    speedup: 93.29
  numba function, 5 constraints:
    nanoseconds: 518.3
    speedup: 264.3
  Python function, 5 constraints:
    nanoseconds: 11010.0
    speedup: 12.54
  SR, 5 constraints:
    nanoseconds: 1183.0
    speedup: 116.2
  EPS, 5 constraints:
    nanoseconds: 387.2
    speedup: 354.4
  repair, 5 constraints:
    nanoseconds: 3843.0
    speedup: 36.12
  LP, 5 constraints:
    nanoseconds: 36.58
    speedup: 3790.0
  QP, 5 constraints:
    nanoseconds: 35.25
    speedup: 4008.0
  auto, 5 constraints:
    nanoseconds: 52.62
    speedup: 2667.0
  FR, 5 constraints:
    nanoseconds: 34.87
    speedup: 3972.0
  BO, 5 constraints:
    nanoseconds: 69.19
    speedup: 3649.0

evaluator:
  ms added to a function: 10.38
  ms added to a source text: 10.33
  after 10 candidates:
    processes: 3
    open files: 7
    MB: 359.2
  after 1000 candidates:
    processes: 3
    open files: 7
    MB: 361.8
  best_fit_rule on 5 x 5,000 items, over the plain loop: 0.5556
  patient on 5 x 5,000 items, over the plain loop: 0.8499
  mean gaps there:
    BF: 0.04131
    SS: 0.005988
    Harmonic: 0.3522
  ms added by score: 8.993
  ms for a bare fork of this process: 8.652

full-size:
  evolve:
    seconds: 81.61
    total_mb: 1448.0
    kernel_share: 0.795
    kernel_share_while_working: 0.8547
    best_fitness: 134
  sweep:
    seconds: 77.83
    driver_mb: 510.3
    total_mb: 1062.0

two-workers:
  evolve:
    speedup: 1.783
    speedup_by_round:
    - 1.75
    - 1.77
    - 1.79
    - 1.83
    - 1.79
    - 1.77
    speedup_of_two_serial_runs: 1.962
    task_ms: 36.91
    driver_ms_per_task: 1.436
  sweep:
    speedup: 1.87
    speedup_by_round:
    - 1.87
    - 1.88
    - 1.85
    - 1.87
    - 1.87
    - 1.89
    speedup_of_two_serial_runs: 1.966
    task_ms: 809.5
    driver_ms_per_task: 3.917

costly-busy:
  16 workers:
    busy: 0.7003
    with the workers' start: 0.515
    during the search: 0.956
    solving wins again, as so many calls: 27.51
  32 workers:
    busy: 0.6863
    with the workers' start: 0.3646
    during the search: 0.9122
    solving wins again, as so many calls: 24.54

costly-call:
  in real time:
    calls a second: 31.76
    calls a task: 1.879
    ms a call:
      driver: 0.3171
      relay: 0.9107
      Ray's head: 0.03175
      raylet: 0.4285
  sped up:
    calls a second: 637.4
    calls a task: 2.022
    ms a call:
      driver: 0.2122
      relay: 0.3694
      Ray's head: 0.001491
      raylet: 0.05264
  sped up, one call a task:
    calls a second: 378.0
    calls a task: 1.001
    ms a call:
      driver: 0.3574
      relay: 0.7338
      Ray's head: 0.006302
      raylet: 0.09766

costly-speedup:
  speedup: 1.63
  by round:
  - 1.63
  - 1.49
  - 1.68

coordinators:
  kernels: 38.55
  ms a candidate:
    driver: 0.04049
    relay: 0.0727
    Ray's head: 0.04354
    raylet: 0.3139
    coordinator: 0.1102
  cores:
    driver: 952.3
    relay: 530.3
    Ray's head: 885.5
    raylet: 122.8
    coordinator: 349.8

large-sweep:
  in a task: 20.15
  ms of work: 128.1
  ms:
    driver: 0.5553
    relay: 0.1047
    Ray's head: 0.07106
    raylet: 0.05953
  cores:
    driver: 230.7
    relay: 1224.0

large-compare:
  in a task: 37.26
  ms of work: 107.1
  ms:
    driver: 0.08641
    relay: 0.05816
    Ray's head: 0.003838
    raylet: 0.02553
  cores:
    driver: 1240.0
    relay: 1841.0

compare-busy:
  while they start: 0.2572
  12,800 calls: 0.9536

compare-growth:
  seconds:
    '20': 3.762
    10,000: 5.463
    100,000: 21.2
    ratio: 10.25
  driver_mb:
    '20': 378.9
    10,000: 443.2
    100,000: 884.7
    ratio: 7.872

spread-growth:
  evaluations:
    task time: 11.28
    whole command: 1.729
    memory: 3.836
    peak MB:
    - 452.993024
    - 741.781504
  passes:
    task time: 9.552
    whole command: 1.635
    memory: 2.245
    peak MB:
    - 452.993024
    - 579.780608

search-growth:
  search.generations=10000:
    paper: 13.02
    improved: 12.69
    spread: 11.05
  knapsack.items=500:
    paper: 3.899
    improved: 3.512
    spread: 5.589

search-parts:
  paper:
    features and keys: 85.02
    descriptor: 18.26
    four heuristics: 233.0
    archive: 205.6
    spacing test: 18.69
    breeding, siblings, copying and Python: 171.0
    whole: 731.5
  improved:
    features and keys: 84.94
    descriptor: 18.66
    four heuristics: 366.5
    archive: 228.3
    spacing test: 13.7
    breeding, siblings, copying and Python: 166.9
    whole: 879.0

problems-growth:
  binpacking:
    microseconds:
    - 3.6
    - 187.1
    peak MB:
    - 478
    - 655
  tsp:
    microseconds:
    - 25.4
    - 1801.1
    peak MB:
    - 438
    - 613

constraints-growth:
  LP:
    1: 22.33
    2: 37.5
    5: 36.78
    10: 44.06
    30: 65.74
    100: 143.5
    300: 376.5
  QP:
    1: 22.64
    2: 35.63
    5: 35.31
    10: 44.31
    30: 61.48
    100: 137.8
    300: 365.7
  FR:
    1: 22.22
    2: 35.57
    5: 35.11
    10: 43.17
    30: 61.81
    100: 136.6
    300: 368.0
  BO:
    1: 51.87
    2: 68.85
    5: 69.31
    10: 82.01
    30: 111.4
    100: 240.0
    300: 592.8
  auto:
    1: 28.5
    2: 53.66
    5: 53.01
    10: 64.0
    30: 100.5
    100: 242.0
    300: 649.3

ea-parts:
  QP:
    as in a converged run: 16.03
    more accepted children: 4.116
    features and Python: 3.318
    whole: 23.46
  BO:
    as in a converged run: 40.61
    more accepted children: 8.323
    features and Python: 4.335
    whole: 53.26
  auto:
    as in a converged run: 17.42
    more accepted children: 6.715
    features and Python: 5.136
    whole: 29.27

growth:
  search.generations=1000:
    seconds: 0.966
    mb: 583.1
  search.generations=10000:
    seconds: 8.641
    mb: 1037.0
  knapsack.items=50:
    seconds: 0.84
    mb: 581.7
  knapsack.items=500:
    seconds: 2.455
    mb: 708.8
  ea.budget=100000:
    seconds: 0.327
    mb: 398.1
  ea.budget=1000000:
    seconds: 2.25
    mb: 401.0
  benchmark.items=1000:
    seconds: 0.329
    mb: 399.8
  benchmark.items=10000:
    seconds: 0.892
    mb: 430.1
  benchmark.seeds=10:
    seconds: 8.014
    mb: 493.5
  benchmark.seeds=100:
    seconds: 79.9
    mb: 582.8

inspect:
  10000 from parquet:
    seconds: 4.215
    mb: 338.8
  10000 from csv:
    seconds: 1.389
    mb: 281.4
  100000 from parquet:
    seconds: 3.982
    mb: 541.8
  100000 from csv:
    seconds: 4.726
    mb: 633.2

minutes-generate:
  built in: 1.468
  quick: 2.248
  slow: 1.547

minutes-stress:
  quick: 2.168
  slow: 1.616

minutes-sweep:
  quick: 1.284
  slow: 1.44

minutes-worst:
  quick: 1.602
  slow: 1.736

hard-work:
  seconds: 173.1
  hardest class: subset_sum, 570,918
  families above it: 361
  the hardest family over it: 146.5
  the twentieth: 14.64
  median seconds of optimum on the twenty: 0.08237
  OR-Tools on the twenty:
    branch_and_bound: 4 of 20 proved, median 5.1 s
    cp_sat: 10 of 20 proved, median 3.1 s
  OR-Tools on the hardest of each class:
    branch_and_bound: 6 of 13 proved, median 5 s
    cp_sat: 12 of 13 proved, median 0.062 s

hard-band:
  seconds: 91.66
  instances: 61
  families: 61
  share in the band again: 1.0
  random instances in the band: 64 of 3610

worst-nodes:
  median of the class: 789.0
  families: '[1018, 1064, 974, 1035, 1133, 1100, 1068, 976, 1061, 1054]'
  most nodes, and at random: '[5.47737955e+07 6.30000000e+02]'

worst-seconds:
  greedy_or_single: 25.62
  FF: 42.69
  NN: 27.79
  nodes: 342.7

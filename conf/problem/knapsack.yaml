# @package _global_
problem: knapsack

portfolio: [Def, MaP, MiW, MPW]  # also optimum, LP, QP, FR, BO, or the dotted name of a function
features: null  # built-in or dotted names; by default the paper's eight, or structural ones for spread and dominated

knapsack:
  items: 50  # N
  min_value: 1  # the least profit and weight
  max_value: 1000  # the greatest profit and weight
  capacity: ratio  # ratio, fixed or evolved
  capacity_ratio: 0.8  # capacity / total weight, to six decimals
  fixed_capacity: null  # for knapsack.capacity=fixed
  evolved_ratios: [0.05, 0.95]  # the ratio's range for knapsack.capacity=evolved

search:
  min_gap: 1  # the least margin that counts as a win; for a problem of your own, any margin

coverage:
  ranges:  # [low, high]; by default the paper's Table 1, ranges derived from it, or those of a pilot search
    capacity: null
    max_p: null
    max_w: null
    min_p: null
    min_w: null
    avg_eff: null
    mean: null
    std: null

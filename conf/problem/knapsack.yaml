# @package _global_
problem: knapsack

portfolio: [Def, MaP, MiW, MPW]  # the solvers; these four are greedy; also optimum, LP, QP, FR, BO, or module.function
features: null  # what describes an instance: names in docs/reference/problems.md, or module.function; by default the method's

knapsack:
  items: 50  # of each instance
  min_items: 1  # the fewest, also while shrinking
  kind: uncorrelated  # of random instances: one of Pisinger's classes, such as strongly_correlated, or mixed
  min_value: 1  # the least profit and weight
  max_value: 1000  # the greatest profit and weight
  capacity: ratio  # ratio (a share of the total weight), fixed, or evolved (the search varies the share)
  capacity_ratio: 0.8  # capacity / total weight, to six decimals
  fixed_capacity: null  # for knapsack.capacity=fixed
  evolved_ratios: [0.05, 0.95]  # the ratio's range for knapsack.capacity=evolved

search:
  min_gap: 1  # the least lead that counts as a win; for bin packing and your own problem, by default any lead

coverage:
  ranges:  # [low,high] for each feature; by default the problem's own, or else found by a short pilot search
    capacity: null
    max_p: null
    max_w: null
    min_p: null
    min_w: null
    avg_eff: null
    mean: null
    std: null

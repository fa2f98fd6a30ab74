name: train  # train or test; the two share no instance
seeds: 10  # instances for each pair of correlation and capacity ratio
items: 1000  # of each instance
constraints: 1  # above 1, as Chu and Beasley: no correlations, and by default the ratios 0.25, 0.5 and 0.75
correlations: [-0.9, -0.7, -0.4, -0.2, 0.0, 0.2, 0.4, 0.7, 0.9]  # rho, between profit and weight
capacity_ratios: [0.05, 0.1, 0.15, 0.2, 0.25, 0.3, 0.35, 0.4, 0.45, 0.5, 0.55, 0.6]  # c, capacity / total weight

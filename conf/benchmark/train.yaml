name: train  # train or test; the two share no instance
seeds: 10  # instances for each pair of correlation and capacity ratio
items: 1000  # of each instance
constraints: 1  # weights per item; above 1, correlations is unused and the default ratios are 0.25, 0.5, 0.75
correlations: [-0.9, -0.7, -0.4, -0.2, 0.0, 0.2, 0.4, 0.7, 0.9]  # of profit and weight; rho in tables
capacity_ratios: [0.05, 0.1, 0.15, 0.2, 0.25, 0.3, 0.35, 0.4, 0.45, 0.5, 0.55, 0.6]  # capacity / total weight; c in tables

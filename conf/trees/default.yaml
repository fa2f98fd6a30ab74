max_depth: 8  # of each tree
min_leaf: 5  # fewest training examples in a leaf
pruning: 0.005  # bits of entropy per example that a split must save to be kept
folds: 5  # of the cross-validation that gives the held-out accuracy; a generated pass stays in one fold

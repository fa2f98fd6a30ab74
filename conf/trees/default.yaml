max_depth: 8  # of each decision tree; train learns one for each technique
min_leaf: 5  # fewest training examples in a leaf
pruning: 0.005  # bits of entropy per example that a split must save to be kept
folds: 5  # of the cross-validation that gives the held-out accuracy; related instances stay in one fold

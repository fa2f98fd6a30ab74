max_depth: 6  # of each tree

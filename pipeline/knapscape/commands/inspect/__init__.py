"""`inspect`: the features, scores and optimum of given instances."""

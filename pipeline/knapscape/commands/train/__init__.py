"""`train`: trees that choose a technique, learned from a sweep."""

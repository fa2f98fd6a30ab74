"""Fields say what an instance is made of. From them come random instances, moves, features and shrinking."""

"""The (10+1) EA, its constraint-handling techniques, and the policies that switch between them."""

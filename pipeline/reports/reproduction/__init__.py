"""The page of a reproduction: our numbers beside the published ones, and what goes beyond them."""

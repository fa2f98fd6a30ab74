"""`coverage`: how varied sets of instances are."""

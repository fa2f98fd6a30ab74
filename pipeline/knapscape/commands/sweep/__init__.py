"""`sweep`: constraint-handling strategies, ranked on many knapsacks."""

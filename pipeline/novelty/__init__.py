"""Novelty search for instances that a chosen solver wins. It knows a Domain, not knapsacks."""

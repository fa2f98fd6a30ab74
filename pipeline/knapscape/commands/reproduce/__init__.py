"""`reproduce`: both papers, beside their published values."""

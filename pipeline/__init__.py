"""knapscape."""

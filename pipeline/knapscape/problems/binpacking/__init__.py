"""Bin packing: put items, which arrive in order, into as few bins of one capacity as possible."""

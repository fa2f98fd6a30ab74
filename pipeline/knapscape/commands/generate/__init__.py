"""`generate`: diverse instances that each solver wins."""

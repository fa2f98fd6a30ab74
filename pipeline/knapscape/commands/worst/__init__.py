"""`worst`: the instances on which one solver does worst or fails."""

"""`stress`: the least changes of a user's data under which a solver falls behind its rival."""

"""What all compiled code shares: the decorators, their cache, random numbers and vectors."""

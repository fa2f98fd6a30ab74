"""Fresh instances that are like a user's, and *shifts*, each of which changes one thing about them."""

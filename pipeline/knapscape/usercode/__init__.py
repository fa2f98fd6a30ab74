"""Users' code: finding it, sending it to workers, and seeing that it has changed."""

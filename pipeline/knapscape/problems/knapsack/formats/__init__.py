"""Reading instances from the files that people bring, and from our own."""

"""The search methods, one a file. `knapscape.search.method` says what each must offer."""

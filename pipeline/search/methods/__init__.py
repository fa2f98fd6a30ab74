"""The search methods, one a file. `pipeline.search.method` says what each must offer."""

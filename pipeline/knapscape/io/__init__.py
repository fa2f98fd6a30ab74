"""Instance files of any problem: reading and writing them."""

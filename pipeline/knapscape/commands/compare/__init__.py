"""`compare`: a portfolio of solvers on given instances."""

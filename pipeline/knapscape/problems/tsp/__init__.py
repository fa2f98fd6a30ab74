"""The travelling salesperson problem in the plane: the shortest round trip through all cities."""

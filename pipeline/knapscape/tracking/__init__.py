"""Copying run folders into MLflow, and showing them there."""

"""The evolutionary algorithm, as one kernel for the strategies that are built into it."""

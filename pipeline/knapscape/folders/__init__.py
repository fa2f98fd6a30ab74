"""Run folders: reading, writing, locking and upgrading them."""

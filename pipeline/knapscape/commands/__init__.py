"""The commands, which join all other parts. `table.py` lists them."""

"""What every page is made of: text, tables and figures."""

"""Tables, figures, pages and exports, made from run folders."""

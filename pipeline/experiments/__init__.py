"""The only place that joins the parts: one module per command."""

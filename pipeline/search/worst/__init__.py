"""The search behind `worst`: judging cases, climbing to bad ones, mapping them, and shrinking them."""

"""The search for diverse instances that a chosen solver wins. It knows a `Problem`, and no particular one."""

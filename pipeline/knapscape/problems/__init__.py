"""The problems whose instances are searched for: what one must offer, ours, and those that users bring."""

"""The typed configuration, and its composition from `conf/`."""

# @package _global_
# Each stage chooses its own method. This one supplies the keys until then.
defaults:
  - override /method: improved

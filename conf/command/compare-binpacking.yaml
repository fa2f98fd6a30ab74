# @package _global_
# As the field reports it: bins above ⌈total size / capacity⌉.
binpacking:
  score: bins

compare:
  yardstick: bound

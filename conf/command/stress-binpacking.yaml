# @package _global_
defaults:
  - stress
  - _self_

binpacking:
  score: bins

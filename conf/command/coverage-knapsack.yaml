# @package _global_
# Its features are the eight that published tables of instances hold.
defaults:
  - override /method: improved

# @package _global_
# The first paper's job: novelty search under a learned descriptor.
defaults:
  - override /method: improved

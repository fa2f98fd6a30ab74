# @package _global_
search:
  generations: 3
  repeats: 1

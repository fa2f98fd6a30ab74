# @package _global_
defaults:
  - override /method: paper

meta:
  repetitions: 10

# @package _global_
meta:
  generations: 8
  population: 8
  finalists: 2
  finalist_passes: 2

search:
  generations: 200
  repeats: 2

benchmark:
  seeds: 1

ea:
  runs: 3
  budget: 10000

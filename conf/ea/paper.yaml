variant: paper
population: 10
budget: 100000
runs: 10
shared_seeds: true

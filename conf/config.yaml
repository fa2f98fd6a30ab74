defaults:
  - _self_
  - method: improved
  - problem: knapsack
  - descriptor: network
  - benchmark: train
  - ea: paper
  - trees: default
  - ray: local
  - tracking: mlflow
  - slurm: default
  - preset: null

out: null  # the run folder; by default a new one under results/runs/
seed: 0  # the root of every random stream

plugin_dir: null  # where dotted names are looked up first; by default the working directory

against: null  # optimum, none, or a rival solver; by default optimum, or none under measure=seconds

measure: score  # what solvers compete on: score or seconds

solver:
  timeout: null  # seconds after which a call is ended, and loses
  on_failure: stop  # or lose: what a call that raises, crashes or answers wrongly does
  commands: {}  # programs as solvers, as in 'solver.commands.mine=./solve {instance}'

search:
  generations: 1000  # of one search
  repeats: 10  # passes that generate instances; a pass is one search per solver
  population: 10  # children per generation, and members of a novelty search
  k: 3  # neighbours in the novelty score
  survivors: 30  # instances that method=dominated keeps as parents
  phi: 0.85  # weight of the gap in the fitness; novelty has the rest
  archive_threshold: 0.0001  # novelty above which a child is archived
  archive_rate: 0.01  # chance that any other child is archived
  solution_threshold: 0.0001  # least distance between two instances kept
  solver_runs: 1  # R: runs of a stochastic solver per instance
  confirmation_runs: 30  # fresh runs that must confirm a stochastic win
  timing_margin: 0.25  # under measure=seconds, the share by which every rival must take longer
  timing_runs: 10  # fresh runs, all of which must show that margin
  store: true  # false measures coverage and writes no instances

meta:
  generations: 250  # G of CMA-ES
  population: 16  # λ; the better half are parents
  repetitions: 1  # independent runs of CMA-ES, side by side
  centre: 0.05  # every weight's first mean
  sigma: 1.0  # the first step size
  finalists: 4  # best candidates of each repetition, scored again beside its mean
  finalist_passes: 16  # fresh passes that score each finalist

coverage:
  bins: 20  # per feature

strategies: [LP, QP, FR, BO]  # also RS, LA, trees, auto, SR, EPS, repair, and dotted names of techniques
references: []  # whole solvers to show beside them, outside the budget: Def, MaP, MiW, MPW or dotted names
policy: null  # the train run that strategy trees follows

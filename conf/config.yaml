defaults:
  - _self_
  - method: spread
  - problem: knapsack
  - descriptor: network
  - benchmark: train
  - ea: paper
  - trees: default
  - ray: local
  - tracking: mlflow
  - slurm: default
  - command: null
  - preset: null

out: null  # the run folder; by default a new one under results/runs/
seed: 0  # the root of every random stream
minutes: null  # size the run to take about so long; sizes that you give stay as they are

fields: {}  # for a problem of your own, other sizes and bounds, as in fields.machines=3 'fields.times.count=[2,8]'

plugin_dir: null  # where names such as mine.greedy are looked up first; by default the working directory

against: null  # what to compare with: optimum (the default), a rival solver, or none (the default for seconds)

near: null  # with PATH: like (the default) stays like those instances, gaps fills what they leave empty, any only starts there

band: null  # [low,high]: instances whose cost lies there, in place of the costliest

measure: score  # what solvers compete on: score or seconds

solver:
  timeout: null  # seconds after which a call is ended, and loses
  on_failure: stop  # if a call raises, crashes or answers wrongly: stop the run, or lose that instance
  commands: {}  # programs as solvers, as in 'solver.commands.mine=./solve {instance}'

compare:
  runs: 10  # of a stochastic solver, on each instance and in each order of its items
  shuffles: 0  # random orders of each instance's items, in place of the given one
  known: null  # a table of best known scores, by instance name
  yardstick: auto  # gaps are to the optimum, the bound, or the best solver; auto seeks optima for up to 100 instances
  mine: null  # the solver that is set against each other one; by default the best of your own
  reuse: true  # take the results of unchanged solvers from the comparison that --like or PATH names

stress:
  shifts: null  # the names of those to try, as in 'stress.shifts=[items,spread]'; by default all
  combinations: null  # of several shifts, to try after each alone: 36, or 400 for small and quick instances
  most_samples: null  # to confirm a break, where more show smaller ones: 256, or 1024 for small and quick instances
  curve_samples: 4  # at each point of a shift's curve, at least; more narrow its interval
  samples: 20  # the fewest that instances.parquet holds of home, and of each break

blocks:  # the search of worst over a few values, each many times
  evaluations: 0  # of one search; 0 switches it off
  items: null  # the most that a case has; for problem=binpacking, 240 unless you give binpacking.items
  max_capacity: null  # up to which capacity and sizes evolve; for problem=binpacking, 20000 unless you give their keys

search:
  generations: 1000  # of one search
  repeats: 10  # passes that generate instances; a pass is one search for each solver's wins
  population: 10  # new instances a generation; under method=paper or improved, also the parents kept
  k: 3  # an instance's novelty is its mean distance to this many nearest neighbours
  survivors: 30  # instances that method=dominated keeps as parents
  phi: 0.85  # weight of the solver's lead in an instance's fitness; novelty has the rest
  archive_threshold: 0.0001  # novelty above which an instance joins the archive, which later ones must differ from
  archive_rate: 0.01  # chance that any other instance joins the archive
  solution_threshold: 0.0001  # least distance between the descriptors of two wins that are kept
  solver_runs: 1  # runs of a stochastic solver per instance
  confirmation_runs: 30  # fresh runs of a stochastic win at first; one in doubt gets more
  timing_margin: 0.25  # under measure=seconds, the share by which every rival must take longer
  timing_runs: 10  # fresh timings of a win at first; one in doubt gets more
  shrink_tries: 5000  # simpler instances that worst may try for each case that it shrinks
  keep: null  # the most wins that one search keeps: first those that fill a new cell; by default all
  store: true  # false measures coverage and writes no instances

meta:
  generations: 250  # of CMA-ES, the optimiser that learns the descriptor network's weights
  population: 16  # networks tried in each generation; the better half are parents
  repetitions: 1  # independent runs of CMA-ES, side by side
  centre: 0.05  # the mean of every weight at the start
  sigma: 1.0  # the step size of CMA-ES at the start
  finalists: 4  # best networks of each repetition that are scored again, along with its final mean
  finalist_passes: 16  # fresh passes that score each finalist

coverage:
  bins: 20  # equal parts of each feature's range; coverage counts those that hold an instance

strategies: [LP, QP, FR, BO]  # also RS, LA, trees, auto, SR, EPS, repair, or module.function; see docs/techniques.md
references: []  # solvers shown beside them, unranked: the greedy Def, MaP, MiW, MPW, or module.function
policy: null  # the folder of a train run, whose rules the strategy trees follows

nodes: 1  # nodes of the job
cpus: null  # CPUs on each node; null takes whole nodes
time: "01:00:00"  # the job's time limit; it then requeues itself, until the run is finished
partition: null  # null is the site's default
account: null  # null is the user's default
options: []  # more sbatch options, such as '--mem=8G'
setup: []  # shell lines that run first, such as 'module load python'
warning_seconds: 120  # how long before its time limit a job stops and requeues
join_seconds: 180  # how long to wait for a worker node before going on without it
requeues: 50  # how often a job may requeue itself

nodes: 1  # nodes of the job
cpus: null
time: "01:00:00"
partition: null
account: null

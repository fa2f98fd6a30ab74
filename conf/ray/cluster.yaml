mode: cluster
cpus: null
address: null

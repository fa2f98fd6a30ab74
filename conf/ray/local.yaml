mode: local
cpus: null
address: null

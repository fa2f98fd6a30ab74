mode: serial
cpus: null
address: null

mode: serial  # set by ray=local, ray=serial (in this process) or ray=cluster
cpus: null  # CPUs for ray=local; null is all that this process may use
address: null  # HOST:PORT for ray=cluster; null is RAY_ADDRESS

kind: network  # set by descriptor=
path: null  # an evolve run or a descriptor file; by default the shipped network, or without one descriptor=scaled
layers: [4, 2]  # sizes of the network's layers after its input
inputs: null  # the features that PCA projects; by default all
instances: null  # the instances that PCA is fitted on; by default those of a features search
sample: 600  # instances per solver that PCA takes from that search

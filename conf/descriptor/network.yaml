kind: network  # set by descriptor=; a descriptor maps an instance to the point by which a search tells it from others
path: null  # an evolve run or a descriptor file; by default the shipped network if it fits, else descriptor=scaled
layers: [4, 2]  # sizes of the network's layers after its input
inputs: null  # the features that descriptor=pca reduces to two principal components; by default all
instances: null  # the instances that pca is fitted on; by default those of a search under descriptor=features
sample: 600  # instances per solver that pca takes from that search

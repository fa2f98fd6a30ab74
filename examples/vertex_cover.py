"""Choose as few nodes as possible, so that every edge has a chosen end. Files are in DIMACS's format."""

import networkx as nx

import knapscape


def by_degree(graph):  # always the node with the most uncovered edges
    cover = set()
    while graph.number_of_edges():
        cover.add(node := max(graph, key=graph.degree))
        graph.remove_node(node)
    return cover


def by_matching(graph):  # both ends of each edge of a matching, which is at most twice the optimum
    return {node for edge in nx.maximal_matching(graph) for node in edge}


class VertexCover(knapscape.Problem):
    maximise = False
    fields = {"graph": knapscape.Graph((4, 14))}
    solvers = {"by_degree": by_degree, "by_matching": by_matching}
    suffix = ".col"

    def score(self, instance, cover):
        graph, cover = instance["graph"], set(cover)
        if cover <= set(graph) and all(one in cover or other in cover for one, other in graph.edges):
            return len(cover)

    def optimum(self, instance):  # all but a largest set of nodes with no edge among them
        independent, _ = nx.max_weight_clique(nx.complement(instance["graph"]), weight=None)
        return set(instance["graph"]) - set(independent)

    def read(self, path):
        lines = [line.split() for line in path.read_text().splitlines() if line.strip()]
        (nodes,) = [int(words[2]) for words in lines if words[0] == "p"]
        edges = [[int(words[1]) - 1, int(words[2]) - 1] for words in lines if words[0] == "e"]
        return {"graph": {"nodes": nodes, "edges": edges}}

    def write(self, instance, path):
        graph = instance["graph"]
        edges = [f"e {one + 1} {other + 1}\n" for one, other in graph.edges]
        path.write_text("".join([f"p edge {len(graph)} {len(edges)}\n", *edges]))

    def draw(self, axes, instance, cover):
        colours = ["C0" if cover is not None and node in cover else "lightgrey" for node in instance["graph"]]
        nx.draw_circular(instance["graph"], ax=axes, node_color=colours, node_size=60, edge_color="grey")

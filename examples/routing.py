"""Capacitated vehicle routing. It needs `pip install pyvrp vrplib`.

Node 0 is the depot. A solution is a list of routes, each a list of customers, and its score is their length.
Distances are rounded, as in VRPLIB's EUC_2D.
"""

import numpy as np
import pyvrp
import vrplib

import knapscape


def distances_of(points):
    return np.linalg.norm(points[:, None] - points, axis=2)


def rounded_distances(points):
    return (distances_of(points) + 0.5).astype(int)


def by_next_node(select_next_node, points, demands, capacity):
    """The routes of a construction rule, called as the heuristic designer EoH calls it.

    It gets the customers that still fit, and unrounded distances in the unit square. Choosing the depot ends
    a route.
    """
    distances = distances_of(points) / (np.ptp(points, axis=0).max() or 1)
    unvisited, routes = np.arange(1, len(points)), []
    while len(unvisited):
        route, room = [], capacity
        while len(fitting := unvisited[demands[unvisited] <= room]):
            node = select_next_node(
                route[-1] if route else 0, 0, fitting, room, demands.copy(), distances.copy()
            )
            if node == 0 and route:
                break
            if node not in fitting:
                raise ValueError(f"it chose {node!r}, which is no unvisited customer that fits")
            route.append(int(node))
            room, unvisited = room - demands[node], unvisited[unvisited != node]
        routes.append(route)
    return routes


def nearest(current_node, depot, unvisited_nodes, rest_capacity, demands, distance_matrix):
    return unvisited_nodes[distance_matrix[current_node, unvisited_nodes].argmin()]


def outside_in(current_node, depot, unvisited_nodes, rest_capacity, demands, distance_matrix):
    """Prefer customers that are near here, and far from the depot."""
    detours = distance_matrix[current_node, unvisited_nodes] - 0.6 * distance_matrix[depot, unvisited_nodes]
    return unvisited_nodes[detours.argmin()]


def by_pyvrp(points, demands, capacity, seed):
    model, distances = pyvrp.Model(), rounded_distances(points)
    places = [model.add_location(x, y) for x, y in points.tolist()]
    model.add_depot(places[0])
    for place, demand in zip(places[1:], demands[1:].tolist(), strict=True):
        model.add_client(place, delivery=demand)
    model.add_vehicle_type(len(points) - 1, capacity=capacity)
    for (start, end), distance in np.ndenumerate(distances):
        model.add_edge(places[start], places[end], distance=int(distance))
    best = model.solve(pyvrp.stop.MaxIterations(20), seed=seed, display=False).best
    if not best.is_feasible():  # a short search may end on an overloaded route
        return by_next_node(nearest, points, demands, capacity)
    return [[visit.idx + 1 for visit in route if visit.is_client()] for route in best.routes()]


class Routing(knapscape.Problem):
    maximise = False
    fields = {
        "points": knapscape.Points((3, 15), 1000),
        "demands": knapscape.Numbers(1, 30, count="points"),
        "capacity": knapscape.Number(30, 150),
    }
    solvers = {"nearest": nearest, "outside_in": outside_in, "pyvrp": by_pyvrp}
    forms = [
        knapscape.Form(
            ("current_node", "depot", "unvisited_nodes", "rest_capacity", "demands", "distance_matrix"),
            by_next_node,
            is_rule=True,
        )
    ]
    suffix = ".vrp"

    def repair(self, instance):  # the depot wants nothing
        instance["demands"][0] = 0
        return instance

    def valid(self, instance):
        demands = instance["demands"]
        return demands[0] == 0 <= demands.min() and demands.max() <= instance["capacity"]

    def score(self, instance, routes):
        if sorted(customer for route in routes for customer in route) != list(
            range(1, len(instance["points"]))
        ):
            raise ValueError("each customer must be visited once")
        if any(instance["demands"][list(route)].sum() > instance["capacity"] for route in routes):
            raise ValueError("a vehicle is overloaded")
        distances = rounded_distances(instance["points"])
        return sum(distances[[0, *route], [*route, 0]].sum() for route in routes)

    def decisions(self, instance, routes):  # for `stress`, which shows where two rules differ
        distances, demands = rounded_distances(instance["points"]), instance["demands"]
        left, detours, early = np.arange(1, len(demands)), 0, 0
        for route in routes:
            room = instance["capacity"]
            for here, customer in zip([0, *route], route, strict=False):
                detours += distances[here, customer] > distances[here, left[demands[left] <= room]].min()
                left, room = left[left != customer], room - demands[customer]
            early += (demands[left] <= room).any()
        return {
            "steps that pass over the nearest customer that fits": detours / max(len(demands) - 1, 1),
            "routes that end although a customer fits": early / max(len(routes), 1),
        }

    def read(self, path):
        data = vrplib.read_instance(path, compute_edge_weights=False)
        is_plain = data["type"] == "CVRP" and data["edge_weight_type"] == "EUC_2D" and "distance" not in data
        if not is_plain or data["depot"].tolist() != [0]:
            raise ValueError(
                "it must be a CVRP with EUC_2D, no limit of distance, and its first node as the depot"
            )
        return {"points": data["node_coord"], "demands": data["demand"], "capacity": data["capacity"]}

    def write(self, instance, path):
        head = {"NAME": path.stem, "TYPE": "CVRP", "DIMENSION": len(instance["points"])}
        head |= {"EDGE_WEIGHT_TYPE": "EUC_2D", "CAPACITY": instance["capacity"]}
        sections = {"NODE_COORD_SECTION": instance["points"], "DEMAND_SECTION": instance["demands"]}
        vrplib.write_instance(path, head | sections | {"DEPOT_SECTION": [1, -1]})

    def draw(self, axes, instance, routes):
        points = instance["points"]
        for route in [] if routes is None else routes:
            axes.plot(*points[[0, *route, 0]].T, linewidth=1)
        axes.scatter(*points.T, s=4 + instance["demands"], color="grey", zorder=3)
        axes.scatter(*points[0], marker="s", color="black", zorder=4)
        axes.set(xticks=[], yticks=[])

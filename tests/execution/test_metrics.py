from knapscape.folders.metrics import METRICS, MetricsFile, read_metrics


def test_replayed_steps_and_a_torn_line_leave_each_point_once(tmp_path):
    first = MetricsFile(tmp_path)
    first.log(0, {"best": 1, "undefined": float("nan")}, None)
    first.log(0, {"best": 2}, "child")
    first.close()
    with (tmp_path / METRICS).open("ab") as file:
        file.write(b'{"child": null, "step": 1, "ti')
    _, offset = read_metrics(tmp_path)

    second = MetricsFile(tmp_path)
    second.log(0, {"best": 1}, None)
    second.log(1, {"best": 3}, None)
    second.close()
    points = [(line["child"], line["step"], line["metrics"]) for line in read_metrics(tmp_path)[0]]
    assert points == [(None, 0, {"best": 1}), ("child", 0, {"best": 2}), (None, 1, {"best": 3})]
    assert [line["step"] for line in read_metrics(tmp_path, offset)[0]] == [1]

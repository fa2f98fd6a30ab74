// The map from which a reader picks an instance. Users' text reaches the page only as text.
(async function () {
  "use strict";
  const part = (name) => document.getElementById("picker-" + name);
  const plain = (text) => new Bokeh.PlainText({ text }); // or else Bokeh would read $$ as mathematics
  const INK = "#1f2933";
  const MOST_NUMBERED = 30;
  const MOST_CELLS = 40000;

  async function unpacked(base64) {
    const bytes = Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0));
    return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
  }

  function add(parent, tag, text = "") {
    const element = parent.appendChild(document.createElement(tag));
    element.textContent = text;
    return element;
  }

  function figure(across, up, options) {
    const plot = Bokeh.Plotting.figure({
      sizing_mode: "stretch_width",
      tools: "box_zoom,pan,reset",
      toolbar_location: "above",
      ...options,
    });
    plot.toolbar.logo = null;
    if (matchMedia("(pointer: coarse)").matches) plot.toolbar.active_drag = null; // a finger scrolls the page
    for (const [axis, title] of [[plot.below[0], across], [plot.left[0], up]]) {
      axis.axis_label = plain(title);
      axis.axis_label_text_font_style = "normal";
      axis.formatter = new Bokeh.BasicTickFormatter({ power_limit_high: 8 });
      axis.ticker.desired_num_ticks = 4;
    }
    return plot;
  }

  // Drawings of one instance. Which suit it follows from the shapes of its values.

  function points(across, up, x, y, colour, edges = []) {
    const plot = figure(across, up, { height: 320, match_aspect: data.isPlane || edges.length > 0 });
    const end = (values, side) => edges.map((edge) => values[edge[side]]);
    if (edges.length) plot.segment(end(x, 0), end(y, 0), end(x, 1), end(y, 1), { line_color: "#9aa5b1" });
    const source = new Bokeh.ColumnDataSource({ data: { x, y, label: x.map((_, place) => " " + place) } });
    const dots = plot.scatter({ field: "x" }, { field: "y" }, { source, color: colour, size: x.length < 300 ? 7 : 3 });
    if (x.length <= MOST_NUMBERED) {
      plot.text({ field: "x" }, { field: "y" }, { field: "label" }, { source, text_font_size: "11px" });
    }
    plot.add_tools(new Bokeh.HoverTool({ renderers: [dots], tooltips: [["number", "@label"], [across, "@x"], [up, "@y"]] }));
    return plot;
  }

  function graph(key, { nodes, edges }, colour) {
    const angles = Array.from({ length: nodes }, (_, node) => (2 * Math.PI * node) / nodes);
    const plot = points(key, "", angles.map(Math.sin), angles.map(Math.cos), colour, edges);
    plot.left[0].visible = false;
    plot.below[0].major_label_text_font_size = "0px";
    return plot;
  }

  function bars(key, values, colour) {
    const plot = figure("Place in the order", key, { height: 260 });
    const source = new Bokeh.ColumnDataSource({ data: { x: values.map((_, place) => place), top: values.map(Number) } });
    plot.vbar({ x: { field: "x" }, top: { field: "top" }, width: 0.8, source, fill_color: colour, line_color: null });
    plot.add_tools(new Bokeh.HoverTool({ tooltips: [["number", "@x"], [key, "@top"]] }));
    return plot;
  }

  function matrix(key, rows) {
    const plot = figure(`Column of ${key}, darker for more`, "Row", { height: 320 });
    const step = Math.ceil(Math.sqrt((rows.length * rows[0].length) / MOST_CELLS)); // of more, some stand for all
    const cells = rows.flatMap((row, y) => (y % step ? [] : row.flatMap((value, x) => (x % step ? [] : [[x, y, +value]]))));
    const [x, y, value] = [0, 1, 2].map((place) => cells.map((cell) => cell[place]));
    const palette = Array.from({ length: 64 }, (_, shade) => `hsl(210, 60%, ${97 - 1.2 * shade}%)`);
    const fill_color = { field: "value", transform: new Bokeh.LinearColorMapper({ palette }) };
    const source = new Bokeh.ColumnDataSource({ data: { x, y, value } });
    plot.rect({ field: "x" }, { field: "y" }, step, step, { source, fill_color, line_color: null });
    plot.add_tools(new Bokeh.HoverTool({ tooltips: [["row", "@y"], ["column", "@x"], [key, "@value"]] }));
    return plot;
  }

  function sketches(instance, colour) {
    const entries = Object.entries(instance).filter(([, value]) => typeof value === "object");
    const isList = (value) => Array.isArray(value) && !Array.isArray(value[0]);
    const lists = entries.filter(([, value]) => isList(value)).map(([key]) => key);
    const pair = data.sketchAxes.length ? data.sketchAxes : lists.slice(0, 2);
    const [x, y] = pair.map((key) => instance[key]);
    const isPaired = isList(x) && isList(y) && x.length === y.length;
    const plots = isPaired ? [points(...pair, x.map(Number), y.map(Number), colour)] : [];
    for (const [key, value] of entries.filter(([key]) => !(isPaired && pair.includes(key)))) {
      const column = (place) => value.map((row) => row[place]);
      if (!Array.isArray(value)) plots.push(graph(key, value, colour));
      else if (isList(value)) plots.push(bars(key, value, colour));
      else if (value[0].length === 2) plots.push(points(`${key}[:, 0]`, `${key}[:, 1]`, column(0), column(1), colour));
      else if (isList(value[0])) plots.push(matrix(key, value));
    }
    return plots;
  }

  // The map, and the instance that is picked.

  const data = await unpacked(part("data").textContent);
  const columns = new Map(data.columns);
  const valuesOf = (name) => columns.get(name).map((value) => value ?? NaN);
  const source = new Bokeh.ColumnDataSource({
    data: {
      name: data.names,
      group: data.groups.map((group) => data.legend[group][0]),
      colour: data.groups.map((group) => data.legend[group][1]),
    },
  });
  const ring = new Bokeh.ColumnDataSource({ data: { x: [], y: [] } });
  const map = figure("", "", { height: 440, name: "map" });
  const hover = new Bokeh.HoverTool({ limit: 3 });
  let picked = 0;
  let drawings = [];

  function placeRing() {
    ring.data = { x: [source.data.x[picked]], y: [source.data.y[picked]] };
  }

  function chooseAxes() {
    const [across, up] = [part("across").value, part("up").value];
    source.data = { ...source.data, x: valuesOf(across), y: valuesOf(up) };
    map.below[0].axis_label = plain(across);
    map.left[0].axis_label = plain(up);
    hover.tooltips = [["name", "@name"], [data.groupTitle, "@group"], [across, "@x"], [up, "@y"]];
    const meanings = new Map(data.meanings);
    const known = [...new Set([across, up])].filter((name) => meanings.has(name));
    part("meanings").textContent = known.map((name) => `${name} is ${meanings.get(name)}.`).join(" ");
    placeRing();
    map.reset.emit();
  }

  async function pick(row) {
    picked = row;
    placeRing();
    const [name, text, [group, colour]] = [data.names[row], data.instances[row], data.legend[data.groups[row]]];
    part("name").value = name;
    part("unknown").hidden = true;
    part("title").textContent = name;
    part("figures").replaceChildren();
    const instance = text === null ? {} : JSON.parse(text).instances[0];
    const facts = new Map([[data.groupTitle, group]]);
    for (const [key, value] of Object.entries(instance)) if (typeof value === "number") facts.set(key, value);
    for (const [title, values] of data.columns) facts.set(title, values[row]);
    for (const [title, value] of facts) {
      const fact = add(part("figures"), "span");
      add(fact, "b", title);
      fact.append(" " + (typeof value === "number" && value % 1 ? +value.toPrecision(7) : value ?? "n/a"));
    }
    part("text").value = text ?? "";
    part("whole").hidden = text === null;
    part("absent").hidden = text !== null;
    URL.revokeObjectURL(part("save").href);
    part("save").href = URL.createObjectURL(new Blob([text ?? ""], { type: "application/json" }));
    part("save").download = name.replace(/[^\w.-]/g, "_") + ".json";
    const earlier = drawings;
    const plots = sketches(instance, colour);
    drawings = plots.map((plot) => Bokeh.Plotting.show(plot, part("sketch")));
    for (const view of await Promise.all(earlier)) view.remove();
  }

  for (const [place, side] of ["across", "up"].entries()) {
    for (const name of columns.keys()) add(part(side), "option", name).value = name;
    part(side).value = data.axes[place];
    part(side).addEventListener("change", chooseAxes);
  }
  for (const [name, colour] of data.legend) {
    const entry = add(part("legend"), "span");
    add(entry, "i").style.background = colour;
    entry.append(name);
  }
  for (const name of data.names) add(part("names"), "option").value = name;
  part("name").addEventListener("input", () => {
    const row = data.names.indexOf(part("name").value.trim());
    if (row >= 0) pick(row);
    else part("unknown").hidden = !part("name").value.trim();
  });

  picked = data.first;
  chooseAxes();
  const paint = { source, color: { field: "colour" }, size: data.names.length > 500 ? 6 : 9, line_width: 0 };
  const dots = map.scatter({ field: "x" }, { field: "y" }, { ...paint, fill_alpha: 0.8 });
  dots.nonselection_glyph = null;
  map.scatter({ field: "x" }, { field: "y" }, { source: ring, size: 18, fill_color: null, line_color: INK, line_width: 2 });
  hover.renderers = [dots];
  map.add_tools(hover, new Bokeh.TapTool({ renderers: [dots], mode: "replace", visible: false }));
  source.selected.properties.indices.change.connect(() => {
    if (source.selected.indices.length) pick(Math.max(...source.selected.indices)); // the one on top
  });
  document.getElementById("picker").hidden = false;
  await Bokeh.Plotting.show(map, part("map"));
  await pick(data.first);
})();

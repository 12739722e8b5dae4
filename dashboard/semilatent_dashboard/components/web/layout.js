// Containers, text, bars and tables.

BLOCKS.box = ({ style, children, width, colour }, draw) =>
  h(`.${style}`, { "--width": width && `${width}px`, "--colour": colour, "aria-current": style.endsWith(".chosen") || null }, children.map(draw));

BLOCKS.text = ({ style, text }) =>
  h(style === "heading" ? "h3.heading" : `.${style}`, { title: style === "name" ? text : null }, text);

BLOCKS.item_name = ({ text }) => h(".label.item-name", { title: text }, h("bdi", null, text));

BLOCKS.badge = ({ text, colour, sign }) =>
  h("span.badge", { "--colour": colour }, sign && icon(sign), h("span", null, text));

BLOCKS.icon = ({ name }) => icon(name);

BLOCKS.bar = ({ parts, text }) =>
  h(
    ".bar",
    null,
    h(".track", null, parts.map(([share, colour]) => h("i", { "--share": share, "--colour": colour }))),
    h("span", null, text),
  );

BLOCKS.marked = ({ text, marks, colour }) => {
  const letters = [...text]; // Python counts code points.
  const pieces = [];
  let done = 0;
  for (const [start, end] of marks.toSorted((one, other) => one[0] - other[0])) {
    const own = letters.slice(Math.max(start, done), end).join(""); // Words of unspaced scripts overlap.
    pieces.push(letters.slice(done, start).join(""), own && h("mark", null, own));
    done = Math.max(done, end);
  }
  return h("p.marked", { "--colour": colour }, pieces, letters.slice(done).join(""));
};

BLOCKS.row = ({ cells }, draw) => h("tr", null, cells.map((cell) => h("td", null, draw(cell))));

function table(head, rows, draw) {
  const names = h("tr", null, head.map((cell) => h("th", { scope: "col" }, draw(cell))));
  return h(".table", null, h("table", null, h("thead", null, names), h("tbody", null, rows)));
}

BLOCKS.table = ({ head, rows }, draw) => table(head, rows.map(draw), draw);

// Every change sends all that is ticked, so quick clicks cannot overtake each other.
BLOCKS.checklist = ({ head, rows, ticked }, draw, send) => {
  let chosen, version;
  const boxes = rows.map(([name]) => h("input", { type: "checkbox", value: name }));
  const lines = rows.map(([name, ...cells], place) =>
    h("tr", null, [h("label", null, boxes[place], name), ...cells.map(draw)].map((cell) => h("td", null, cell))),
  );
  const element = table(head, lines, draw);
  element.classList.add("checklist");
  element.onchange = ({ target }) => {
    target.checked ? chosen.add(target.value) : chosen.delete(target.value);
    send({ ticked: [...chosen] });
  };
  element.tick = ({ names, picks }) => {
    if (picks === version) return; // Only an echo of the clicks here.
    version = picks;
    chosen = new Set(names);
    for (const box of boxes) box.checked = chosen.has(box.value);
  };
  element.tick(ticked);
  return element;
};

// Streamlit reports no clicks on a heatmap, though Plotly does. This listens to the chart with a key.
// Arrow keys move through the cells too, and the chosen one is framed.
BLOCKS.cell_clicks = ({ chart, shape, margin, ticked }, draw, send) => {
  let cell, asked;
  const hint = "Click a cell, or come here with Tab and use the arrow keys.";
  const element = h(".note", { tabindex: 0, role: "application", "aria-label": "The cells of the matrix" }, hint);
  const frame = () => { // page.css draws it.
    const place = { row: cell[0], column: cell[1], rows: shape[0], columns: shape[1], ...margin };
    for (const [name, value] of Object.entries(place)) document.querySelector(`.st-key-${chart}`)?.style.setProperty(`--cell-${name}`, value);
  };
  const choose = (to) => {
    cell = asked = to.map((place, axis) => Math.min(shape[axis] - 1, Math.max(0, place)));
    frame();
    send({ cell });
  };
  element.onkeydown = (event) => {
    const by = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] }[event.key];
    if (!by) return;
    event.preventDefault();
    choose(cell.map((place, axis) => place + by[axis]));
  };
  element.tick = (given) => {
    if (asked && String(given) !== String(asked)) return; // The answer to an earlier key
    [cell, asked] = [given, null];
    frame();
  };
  element.tick(ticked);
  const report = ({ points: [point] }) => element.isConnected && choose([point.y, point.x]);
  const listen = ({ target }) => {
    if (!element.isConnected) return document.removeEventListener("pointerover", listen);
    const plot = target.closest?.(`.st-key-${chart} .js-plotly-plot`);
    plot?.removeListener?.("plotly_click", report);
    plot?.on?.("plotly_click", report);
  };
  document.addEventListener("pointerover", listen);
  queueMicrotask(() => listen({ target: document.querySelector(`.st-key-${chart} .js-plotly-plot`) ?? {} }));
  return element;
};

BLOCKS.cookie = ({ name, value }) => {
  document.cookie = `${name}=${encodeURIComponent(value)}; path=/; max-age=31536000; samesite=lax`;
  return h("span.hidden");
};

// Puts charts on the page with Plotly, and connects them to the selection and to the opened trials.
//
// A *chart* has a `figure`, which gives Plotly's traces and layout, and `filters`, which turns
// a dragged box into filters by their ids. The `customdata` of a point is its trial's place.
// Only charts in view are drawn. The marks of trials that are not selected are merely faded, which is
// quick. A chart of lines, or of a sample, also `follows` the selection by being drawn anew.

const plots = new Map();
let isDrawing = false;
const inView = new IntersectionObserver(entries => {
  for (const { target, isIntersecting } of entries) target.isInView = isIntersecting;
  drawInView();
}, { rootMargin: "150px" });
const resized = new ResizeObserver(entries => {
  for (const { target, contentRect } of entries) target.isStale ||= target.drawnWidth !== Math.round(contentRect.width);
  drawInView();
});

/** Return a colour of the style sheet. One that is see-through is far quicker to paint than opacity. */
function colour(name, alpha = 1) {
  return `rgba(${partsOfColour(name)},${alpha})`;
}

function partsOfColour(name) {
  const hex = getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
  return hex.match(/\w\w/g).map(part => parseInt(part, 16));
}

/** Show the charts of a section, given by their ids. The section is hidden without any. */
function showCharts(section, charts) {
  const holder = byId(section).querySelector(".charts");
  const figures = charts.map(chart => {
    if (!plots.has(chart.id)) plots.set(chart.id, newPlot(chart));
    const plot = Object.assign(plots.get(chart.id), { chart, isStale: true });
    Object.assign(plot.style, { minWidth: chart.leastWidth ?? "", height: chart.height ?? "" });
    return plot.parentElement;
  });
  if (figures.length !== holder.children.length || figures.some((each, at) => each !== holder.children[at])) {
    holder.replaceChildren(...figures);
  }
  byId(section).hidden = !charts.length;
}

function newPlot({ id, caption, description }) {
  const plot = element("div", { className: "plot", role: "img", ariaLabel: description });
  plot.dataset.chart = id;
  element("figure", {}, ...(caption ? [element("figcaption", {}, caption)] : []), plot);
  inView.observe(plot);
  resized.observe(plot);
  return plot;
}

/** Bring the charts in view up to date. One is drawn at a time, so that the page stays responsive. */
function drawInView() {
  if (!window.Plotly || isDrawing) return;
  const visible = [...plots.values()].filter(plot => plot.isInView && plot.isConnected);
  for (const plot of visible) if (plot.drawnWidth && plot.shownSelection !== isSelected) fade(plot);
  const stale = visible.find(plot => plot.isStale);
  if (!(isDrawing = Boolean(stale))) return;
  requestAnimationFrame(() => setTimeout(() => {
    isDrawing = false;
    if (stale.isStale && stale.isConnected) draw(stale);
    drawInView();
  }));
}

function showSelectionInPlots() {
  for (const plot of plots.values()) {
    plot.isStale ||= plot.chart.follows || boxesOf(plot).length > 0 || plot.hasBoxes;
    if (plot.isInView && plot.drawnWidth) fade(plot);
  }
  drawInView();
}

function draw(plot) {
  const isNew = !plot.drawnWidth, boxes = boxesOf(plot);
  Object.assign(plot, { isStale: false, hasBoxes: boxes.length > 0, drawnWidth: Math.round(plot.getBoundingClientRect().width) });
  const { traces, layout } = plot.chart.figure();
  const look = { type: "rect", line: { color: colour("best"), width: 1.5 }, fillcolor: colour("best", 0.1) };
  render(plot, traces, { ...layout, shapes: [...(layout.shapes ?? []), ...boxes.map(box => ({ ...look, ...box }))] });
  if (isNew) listenTo(plot);
  fade(plot);
}

function render(plot, traces, layout) {
  const axis = { gridcolor: colour("rule"), zeroline: false, automargin: true, fixedrange: true, exponentformat: "e" };
  const complete = {
    width: plot.clientWidth, height: plot.clientHeight, margin: { l: 8, r: 8, t: 6, b: 8 },
    paper_bgcolor: "transparent", plot_bgcolor: "transparent", hovermode: "closest", dragmode: false,
    font: { family: "system-ui, sans-serif", size: 12, color: colour("text") },
    legend: { orientation: "h", x: 0, y: 1, yanchor: "bottom", itemclick: false, itemdoubleclick: false, itemsizing: "constant" },
    showlegend: false, ...layout, xaxis: { ...axis, ...layout.xaxis }, yaxis: { ...axis, ...layout.yaxis },
  };
  const quiet = traces.map(trace => ({ hoverinfo: trace.customdata ? "none" : "skip", ...trace }));
  Plotly.react(plot, quiet, complete, { displayModeBar: false, doubleClick: false, showAxisDragHandles: false, showTips: false });
}

const boxesOf = plot => [...filters.values()].filter(filter => filter.chart === plot.chart.id).map(filter => filter.box);

function fade(plot) {
  plot.shownSelection = isSelected;
  for (const mark of plot.querySelectorAll(".trace .point")) {
    // Plotly binds each mark to its point, and each group of marks to its trace.
    mark.place = mark.closest(".trace").__data__[0].trace.customdata?.[mark.__data__.i];
    mark.classList.toggle("unselected", isSelected[mark.place] === false);
  }
}

function listenTo(plot) {
  plot.on("plotly_hover", ({ points, event }) => isDragging || showTooltip(points[0].customdata, event));
  plot.on("plotly_unhover", () => (byId("tooltip").hidden = true));
  plot.addEventListener("pointerleave", () => (byId("tooltip").hidden = true));
  plot.on("plotly_click", ({ points }) => isDragging || toggleTrial(data.keys[points[0].customdata]));
  listenForDrags(plot, box => {
    for (const [id, filter] of plot.chart.filters(box)) filters.set(id, { box, ...filter, chart: plot.chart.id });
    showSelection();
  });
}

function showTooltip(place, { clientX, clientY }) {
  const columns = ["objective", "limited", "parameter"].flatMap(group).filter(column => textOf(column, place));
  const lines = columns.slice(0, 9).map(column => `${shortened(column.name, 24)} = ${shortened(textOf(column, place), 40)}`);
  const tooltip = Object.assign(byId("tooltip"), { hidden: false });
  tooltip.textContent = [`${nameOf(place)}, ${stateOf(place)}`, ...lines].join("\n");
  const beside = (at, size, room) => `${Math.max(at + size + 20 < room ? at + 14 : at - size - 14, 0)}px`;
  tooltip.style.left = 0;
  tooltip.style.left = beside(clientX, tooltip.offsetWidth, innerWidth);
  tooltip.style.top = beside(clientY, tooltip.offsetHeight, innerHeight);
}

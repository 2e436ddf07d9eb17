// The panel with one opened trial, or with two side by side.

let opened = []; // These are keys. A third trial takes the place of the second.
const detailPlot = element("div", { className: "plot", role: "img", ariaLabel: "The learning curves of the opened trials" });

function toggleTrial(key) {
  opened = opened.includes(key) ? opened.filter(each => each !== key) : [...opened.slice(0, 1), key];
  showDetails();
  showTable();
}

function closeDetails() {
  const hadFocus = byId("details").contains(document.activeElement);
  opened = [];
  showDetails();
  showTable();
  if (hadFocus) byId("filter").focus({ preventScroll: true });
}

function showDetails() {
  const places = opened.map(key => data.places.get(key)).filter(place => place !== undefined);
  const panel = byId("details"), scrolled = panel.scrollTop;
  panel.hidden = !places.length;
  if (panel.hidden) return;
  const hint = places.length > 1 ? "What differs is marked." : "Click another trial to compare.";
  const close = element("button", { name: "close", onclick: closeDetails }, "Close");
  const names = places.map(place => element("th", { scope: "col" }, nameOf(place)));
  const head = element("thead", {}, element("tr", {}, element("td"), ...names));
  const rowsOf = (groups, isMarked) => groups.flatMap(group).filter(column => column !== data.number)
    .map(column => detailRow(column.name, places.map(place => textOf(column, place, 7)), isMarked));
  const rows = [
    ...rowsOf(["objective", "limited", "parameter", "metric"], true),
    ...rowsOf(["trial"], false),
    ...Object.entries(FURTHER_DETAILS).map(([name, textAt]) => detailRow(name, places.map(textAt), false)),
  ];
  const withCurves = window.Plotly ? places.filter(place => data.curves[place]) : [];
  const long = (title, texts) => places.filter(place => texts[place]).map(place =>
    element("details", {}, element("summary", {}, `${nameOf(place)}: ${title}`), element("pre", {}, texts[place])));
  const wereUnfolded = new Set([...panel.querySelectorAll("details[open] summary")].map(each => each.textContent));
  const folds = [...long("its cell in full", data.cells), ...long("its traceback", data.tracebacks)];
  for (const fold of folds) fold.open = wereUnfolded.has(fold.firstChild.textContent);
  refill(panel, [
    element("header", {}, element("p", { className: "note" }, hint), close),
    ...(withCurves.length ? [detailPlot] : []),
    element("table", {}, head, element("tbody", {}, ...rows.filter(Boolean))),
    ...folds,
  ]);
  if (withCurves.length) drawOpenedCurves(withCurves);
  panel.scrollTop = scrolled;
}

const FURTHER_DETAILS = {
  repeats(place) {
    const [, mean, low, high, count] = data.confirmed.find(([own]) => own === place) ?? [];
    const interval = count > 1 ? ` (95%: ${spelled(low)} to ${spelled(high)})` : "";
    return count ? `a mean of ${spelled(mean)} over ${count}${interval}` : "";
  },
  attempts: place => data.attempts[place].map(([worker, started, ended], at, all) => {
    const end = ended ? `${spelled(ended - started, 3)} s` : at < all.length - 1 ? "cut off" : "not ended";
    return [started && timeOf(started), worker, end].filter(Boolean).join(", ");
  }).join("\n"),
  seed: place => spelled(data.seeds[place]),
  folder: place => (data.seeds[place] === null ? "" : `${data.folder}${data.folder.includes("\\") ? "\\" : "/"}${data.keys[place]}`),
};

function detailRow(name, texts, isMarked) {
  const className = isMarked && new Set(texts).size > 1 ? "differs" : "";
  const cells = texts.map(text => element("td", { className: "error" }, text));
  return texts.some(Boolean) && element("tr", { className }, element("th", { scope: "row" }, name), ...cells);
}

function drawOpenedCurves(places) {
  const traces = places.map((place, at) => {
    const [x, y] = data.curves[place], color = colour(at ? "best" : "complete");
    return { name: nameOf(place), x, y, mode: x.length > 60 ? "lines" : "lines+markers", line: { color }, marker: { size: 4 } };
  });
  const yaxis = { type: data.curveAxis.isLog ? "log" : "linear" };
  render(detailPlot, traces, { showlegend: true, yaxis, xaxis: { title: { text: "step", standoff: 4 } } });
}

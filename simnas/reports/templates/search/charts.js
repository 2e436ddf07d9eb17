// The charts of the report. `plots.js` says what a chart is.

const COLOURS = {
  pending: "pending", failed: "failed", stopped: "stopped", "over a limit": "over", complete: "complete", "on the front": "best",
};
// More marks would be slow, and could not be told apart. A selection still holds for every trial.
const MOST_VERTICES = 3000, MOST_DOTS = 1200, MOST_SMALL_DOTS = 400;
const SHADES = 5;

function showAllCharts() {
  const hasValues = data.objective.values.some(value => value !== null);
  const hasEnded = hasValues || data.state.options?.includes("failed");
  const objectives = group("objective");
  const parameters = group("parameter").filter(column => !column.isGraph && new Set(column.values).size > 1);
  const judged = hasValues ? [...objectives, ...group("limited")] : [];
  const pairs = [
    ...objectives.flatMap((up, at) => objectives.slice(at + 1).map(across => [up, across])),
    ...group("limited").map(across => [data.objective, across]),
  ];
  showCharts("progress", hasValues ? [progressChart()] : []);
  showCharts("curves", data.curves.some(Boolean) ? [curveChart()] : []);
  showCharts("pairs", hasValues ? pairs.map(pair => pairChart(...pair)) : []);
  showCharts("hypervolume", data.hypervolume ? [hypervolumeChart()] : []);
  showCharts("parallel", hasEnded && parameters.length ? [parallelChart([...judged, ...parameters])] : []);
  showCharts("network", data.network ? [networkChart()] : []);
  showCharts("timeline", data.attempts.flat().some(([, started]) => started) ? [timelineChart()] : []);
  showCharts("parameters", hasValues ? parameters.map(parameterChart) : []);
  drawInView();
}

/** Return a chart with a dot for each trial. `more` gives further traces, from the two axes. */
function dotChart(id, across, up, { hasStrip, isSmall, caption, more = () => [] }) {
  const most = isSmall ? MOST_SMALL_DOTS : MOST_DOTS;
  const axes = () => [axisOf(across), axisOf(up, hasStrip && data.state.options.includes("failed"))];
  const figure = () => {
    const [x, y] = axes();
    const places = selectedAndOthers(data.all.filter(place => x.at(place) !== null && y.at(place) !== null), most).flat();
    const size = Math.min(Math.max(90 / Math.sqrt(places.length), 3.5), 8);
    const traces = Object.keys(COLOURS).map(state => dots(places.filter(place => stateOf(place) === state), state, x, y, size));
    const best = places.includes(data.best) && !data.hypervolume ? [star(x.at(data.best), y.at(data.best), data.best)] : [];
    const shapes = [...limitLines(across, "x", "y"), ...limitLines(up, "y", "x")];
    const layout = { xaxis: layoutOf(x, isSmall ? "" : across.name), yaxis: layoutOf(y, up.name), shapes, showlegend: !isSmall };
    return { traces: [...traces.filter(trace => trace.x.length), ...more(x, y), ...best], layout };
  };
  const filters = ({ x0, x1, y0, y1 }) => {
    const [x, y] = axes();
    return [[id, allOf([x.filter(x0, x1), y.filter(y0, y1)])]];
  };
  return { id, caption, description: `${up.name} against ${across.name}`, follows: data.all.length > most, figure, filters };
}

function dots(places, state, x, y, size) {
  const symbolOf = place => {
    if (state === "failed") return "x";
    const [side, height] = [x.beyond(place), y.beyond(place)];
    const shape = height ? `triangle-${height > 0 ? "up" : "down"}` : side ? `triangle-${side > 0 ? "right" : "left"}` : "circle";
    return state === "over a limit" ? `${shape}-open` : shape;
  };
  const marker = { color: colour(COLOURS[state], 0.8), size: state === "on the front" ? size + 2 : size, symbol: places.map(symbolOf) };
  return { name: state, mode: "markers", x: places.map(x.at), y: places.map(y.at), customdata: places, marker };
}

function star(x, y, place) {
  const marker = { symbol: "star", size: 16, color: colour("best"), line: { color: colour("paper"), width: 1 } };
  return { name: "best", mode: "markers", x: [x], y: [y], customdata: [place], marker, showlegend: false };
}

function limitLines(column, own, other) {
  const line = { color: colour("over"), dash: "dash", width: 1.2 };
  return (column.limits ?? []).map(bound => ({
    type: "line", line, [`${own}0`]: bound, [`${own}1`]: bound, [`${other}ref`]: "paper", [`${other}0`]: 0, [`${other}1`]: 1,
  }));
}

const stairs = (name, x, y, shape = "hv") => ({ name, x, y, mode: "lines", line: { shape, color: colour("best"), width: 1.6 } });

function progressChart() {
  const more = (x, y) => {
    const better = data.objective.direction === "minimize" ? Math.min : Math.max;
    let best = null;
    const soFar = data.all.map(place => (best = isWithinLimits(place) ? better(best ?? y.at(place), y.at(place)) : best));
    return [stairs("best so far", data.number.values, soFar), ...intervals(x)];
  };
  return dotChart("progress", data.number, data.objective, { hasStrip: true, more });
}

function intervals(x) {
  const rows = data.confirmed.filter(([, mean]) => mean !== null), color = colour("text");
  const gaps = end => rows.map(row => Math.abs((row[end] ?? row[1]) - row[1]));
  return rows.length ? [{
    name: "repeats", mode: "markers", marker: { symbol: "diamond", size: 8, color },
    x: rows.map(([place]) => x.at(place)), y: rows.map(([, mean]) => mean), customdata: rows.map(([place]) => place),
    error_y: { arrayminus: gaps(2), array: gaps(3), color, thickness: 1.2 },
  }] : [];
}

function parameterChart(column) {
  return dotChart(idOf(column), column, data.objective, { hasStrip: true, isSmall: true, caption: column.name });
}

function pairChart(up, across) {
  const more = (x, y) => {
    if (group("objective").length !== 2 || across.group !== "objective") return [];
    // The best of the first objective comes first, so each step gives some of that up.
    const front = data.order.filter(place => stateOf(place) === "on the front");
    return [{ ...stairs("front", front.map(x.at), front.map(y.at), "vh"), showlegend: false }];
  };
  return dotChart(JSON.stringify([up.name, across.name]), across, up, { more });
}

function hypervolumeChart() {
  const figure = () => ({
    traces: [{ ...stairs("hypervolume", data.number.values, data.hypervolume), customdata: data.all }],
    layout: { xaxis: layoutOf(axisOf(data.number), "trial"), yaxis: { range: [0, 1.02], tickformat: ".0%" } },
  });
  const filters = ({ x0, x1 }) => [["hypervolume", axisOf(data.number).filter(x0, x1)]];
  return { id: "hypervolume", description: "The hypervolume of the front after each trial", figure, filters };
}

/** Return up to `count` of those trials: the best ones, and an even sample of the rest. */
function sampled(places, count) {
  const sorted = places.toSorted((one, other) => data.ranks[one] - data.ranks[other]);
  const best = Math.ceil(count / 10), share = (count - best) / (sorted.length - best);
  return sorted.length <= count ? sorted : sorted.filter((_, at) => at < best || (at * share) % 1 < share);
}

/** Return about `count` trials to draw: those in colour, and those that are faded. */
function selectedAndOthers(places, count) {
  const others = places.filter(place => !isSelected[place]);
  const selected = sampled(places.filter(place => isSelected[place]), count - Math.min(others.length, count / 4));
  return [selected, sampled(others, count - selected.length)];
}

/** Join the lines of many trials into one trace. `lineOf` gives a trial's xs and ys. */
function lines(places, lineOf, line, more = {}) {
  const trace = { mode: "lines", x: [], y: [], customdata: [], line, ...more };
  for (const place of places) {
    const [xs, ys] = lineOf(place);
    xs.forEach((x, at) => { trace.x.push(x); trace.y.push(ys[at]); trace.customdata.push(place); });
    for (const list of [trace.x, trace.y, trace.customdata]) list.push(null);
  }
  return trace;
}

const faded = (places, lineOf) => lines(places, lineOf, { color: colour("faded"), width: 1 }, { hoverinfo: "skip", showlegend: false });
const curveAxis = () => axisOf({ name: data.objective.name, values: [], axis: data.curveAxis });

function curveChart() {
  const figure = () => {
    const y = curveAxis(), lineOf = place => [data.curves[place][0], data.curves[place][1].map(y.cut)];
    const places = data.all.filter(place => data.curves[place]);
    const length = places.reduce((sum, place) => sum + data.curves[place][0].length, 0) / places.length;
    const [selected, others] = selectedAndOthers(places, Math.max(MOST_VERTICES / length, 30));
    const traces = Object.entries(COLOURS).flatMap(([state, name]) => {
      const own = selected.filter(place => stateOf(place) === state), color = colour(name);
      const ends = axis => own.map(place => lineOf(place)[axis].at(-1));
      return own.length ? [
        lines(own, lineOf, { color, width: 1 }, { name: state, opacity: Math.max(Math.min(40 / selected.length, 0.8), 0.4) }),
        { mode: "markers", x: ends(0), y: ends(1), customdata: own, marker: { color, size: 4 }, showlegend: false },
      ] : [];
    });
    if (selected.includes(data.best)) traces.push(lines([data.best], lineOf, { color: colour("best"), width: 2.5 }, { name: "best" }));
    const layout = { xaxis: { title: { text: "step", standoff: 8 } }, yaxis: layoutOf(y, data.objective.name), showlegend: true };
    return { traces: [faded(others, lineOf), ...traces], layout };
  };
  const filters = box => {
    const { cut } = curveAxis();
    const test = () => place => Boolean(data.curves[place]) && crosses(data.curves[place][0], data.curves[place][1].map(cut), box);
    return [["curves", { label: "curves through a box", test }]];
  };
  return { id: "curves", description: "The values that trials reported, by step", follows: true, figure, filters };
}

/** Say whether a curve passes through a box, be it between two of its points. */
function crosses(xs, ys, { x0, x1, y0, y1 }) {
  return xs.some((x, at) => {
    const before = Math.max(at - 1, 0), [from, to] = [Math.max(xs[before], x0), Math.min(x, x1)];
    const heights = [from, to].map(end => ys[at] + ((ys[before] - ys[at]) * (x - end)) / (x - xs[before] || 1));
    return from <= to && Math.max(...heights) >= y0 && Math.min(...heights) <= y1;
  });
}

/** Return a trial's shade, from 0 for the worst to `SHADES` − 1. The best few get one of their own. */
function shadeOf(place) {
  return Math.max(SHADES - 1 - Math.floor(SHADES * Math.sqrt(data.ranks[place] / data.rankedCount)), 0);
}

function shade(level) {
  const [weak, strong] = ["weak", "strong"].map(partsOfColour);
  return `rgb(${weak.map((part, at) => Math.round(part + ((strong[at] - part) * level) / (SHADES - 1)))})`;
}

function parallelChart(columns) {
  const BLANK = -0.14; // A trial without a value passes below the axis.
  const figure = () => {
    const axes = columns.map(column => axisOf(column)), xs = columns.map((_, at) => at);
    const lineOf = place => [xs, axes.map(axis => (axis.at(place) === null ? BLANK : axis.shareOf(axis.at(place))))];
    const [selected, others] = selectedAndOthers(data.all, Math.max(MOST_VERTICES / columns.length, 60));
    const unranked = ["failed", "pending", "stopped", "over a limit"].map(state =>
      lines(selected.filter(place => stateOf(place) === state), lineOf, { color: colour(COLOURS[state]), width: 1 }, { opacity: 0.45, name: state }));
    const ranked = Array.from({ length: SHADES }, (_, level) =>
      lines(selected.filter(place => isWithinLimits(place) && shadeOf(place) === level), lineOf, { color: shade(level), width: 1.2 }, { name: "complete", showlegend: level === SHADES - 1 }));
    const best = lines(selected.filter(place => place === data.best), lineOf, { color: colour("best"), width: 3 }, { name: "best" });
    const labels = axes.flatMap((axis, at) => [
      ...axis.ticks.map(([value, text]) => [at, axis.shareOf(value), ` ${plain(text, 12)}`]),
      ...(columns[at].values.includes(null) ? [[at, BLANK, " none"]] : []),
    ]);
    const [x, y, text] = [0, 1, 2].map(part => labels.map(label => label[part]));
    const halo = Array(3).fill(`0 0 3px ${colour("paper")}`).join();
    const ticks = { mode: "text", x, y, text, textposition: "middle right", textfont: { size: 11, shadow: halo }, showlegend: false };
    const rules = { ...lines(xs, at => [[at, at], [-0.03, 1.03]], { color: colour("faint"), width: 1 }), hoverinfo: "skip", showlegend: false };
    const xaxis = { range: [-0.3, columns.length - 0.3], tickvals: xs, ticktext: columns.map(column => plain(column.name, 14)), showgrid: false, tickangle: 0 };
    const traces = [faded(others, lineOf), ...unranked, ...ranked, best, rules, ticks].filter(trace => trace.x.length);
    return { traces, layout: { xaxis, yaxis: { visible: false, range: [BLANK - 0.05, 1.07] }, showlegend: true } };
  };
  const filters = ({ x0, x1, y0, y1 }) => {
    const crossed = columns.map((_, at) => at).filter(at => at >= x0 && at <= x1);
    const nearest = Math.min(Math.max(Math.round((x0 + x1) / 2), 0), columns.length - 1);
    return (crossed.length ? crossed : [nearest]).map(at => {
      const column = columns[at], axis = axisOf(column), span = axis.filter(axis.valueAt(y0), axis.valueAt(y1));
      const blank = filterOfColumn(column, `no ${shortened(column.name, 24)}`, value => value === null);
      const filter = y1 < -0.05 ? blank : span;
      return [`parallel ${idOf(column)}`, { ...filter, label: filter.label || column.name, box: { x0: at - 0.06, x1: at + 0.06, y0, y1 } }];
    });
  };
  return { id: "parallel", description: "Each trial as a line through its values", follows: true, leastWidth: `${6 * columns.length}rem`, figure, filters };
}

function networkChart() {
  const { keys, points, nearest, route } = data.network, places = keys.map(key => data.places.get(key));
  const through = nodes => [0, 1].map(axis => nodes.map(node => points[node][axis]));
  const figure = () => {
    const links = nearest.flatMap((others, one) => others.map(other => [one, other]));
    const [[x, y], [routeX, routeY]] = [through([...points.keys()]), through(route)];
    const traces = [
      faded(links, through),
      { ...stairs("best so far", routeX, routeY, "linear") },
      { mode: "markers", x, y, customdata: places, showlegend: false, marker: { size: 8, color: places.map(place => shade(shadeOf(place))) } },
      star(routeX.at(-1), routeY.at(-1), places[route.at(-1)]),
    ];
    return { traces, layout: { xaxis: { visible: false }, yaxis: { visible: false, scaleanchor: "x" }, showlegend: true } };
  };
  const filters = ({ x0, x1, y0, y1 }) => {
    const inside = places.filter((_, at) => points[at][0] >= x0 && points[at][0] <= x1 && points[at][1] >= y0 && points[at][1] <= y1);
    return [["network", filterOfPlaces("a part of the network", inside)]];
  };
  return { id: "network", description: "A map of the complete trials, on which similar cells lie close", figure, filters };
}

function timelineChart() {
  const timed = data.all.flatMap(place => data.attempts[place].map(([worker, started, ended], at, all) =>
    ({ place, worker: worker ?? "", started, ended: ended ?? all[at + 1]?.[1] })).filter(bar => bar.started));
  const first = timed.reduce((least, bar) => Math.min(least, bar.started), Infinity);
  const last = timed.reduce((most, bar) => Math.max(most, bar.ended ?? bar.started), first);
  const [unit, size] = Object.entries({ days: 86400, hours: 3600, minutes: 60 }).find(([, each]) => last - first > 3 * each) ?? ["seconds", 1];
  const workers = [...new Set(timed.map(bar => bar.worker))].sort(new Intl.Collator("en", { numeric: true }).compare);
  const rows = new Map(workers.map((worker, row) => [worker, row]));
  const bars = timed.map(({ place, worker, started, ended }) =>
    ({ place, row: rows.get(worker), from: (started - first) / size, to: ((ended ?? last) - first) / size }));
  const figure = () => {
    const shown = new Set(selectedAndOthers(data.all, MOST_DOTS).flat());
    const traces = Object.entries(COLOURS).map(([state, name]) => {
      const own = bars.filter(bar => stateOf(bar.place) === state && shown.has(bar.place));
      const line = { color: colour("paper"), width: bars.length < 60 * workers.length ? 0.5 : 0 };
      return {
        type: "bar", orientation: "h", name: state, width: 0.7, marker: { color: colour(name), line },
        base: own.map(bar => bar.from), x: own.map(bar => bar.to - bar.from), y: own.map(bar => bar.row), customdata: own.map(bar => bar.place),
      };
    });
    const yaxis = { ...layoutOf(optionAxis({ options: workers })), range: [workers.length - 0.4, -0.6], showgrid: false };
    const xaxis = { title: { text: `${unit} since the first trial began`, standoff: 8 } };
    return { traces: traces.filter(trace => trace.x.length), layout: { xaxis, yaxis, barmode: "overlay", showlegend: true } };
  };
  const filters = ({ x0, x1, y0, y1 }) => {
    const inside = bars.filter(bar => bar.to >= x0 && bar.from <= x1 && bar.row + 0.35 >= y0 && bar.row - 0.35 <= y1);
    return [["timeline", filterOfPlaces("a part of the timeline", inside.map(bar => bar.place))]];
  };
  return { id: "timeline", description: "When each worker ran each trial", follows: data.all.length > MOST_DOTS, height: `${Math.min(8 + 1.5 * workers.length, 20)}rem`, figure, filters };
}

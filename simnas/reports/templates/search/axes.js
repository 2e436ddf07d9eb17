// An axis turns a trial into a coordinate, and a dragged span of coordinates back into a filter.

const MOST_LABELLED_OPTIONS = 12;
const MARGIN = 0.06, STRIP = 0.13; // These are shares of an axis. Failures lie in the strip above it.

function axisOf(column, hasStrip = false) {
  return column.options ? optionAxis(column) : numberAxis(column, hasStrip);
}

function numberAxis(column, hasStrip) {
  const { ends, isLog } = column.axis;
  const scaled = isLog ? Math.log10 : Number, unscaled = isLog ? power => 10 ** power : Number;
  let [low, high] = ends.map(scaled);
  if (low === high) [low, high] = [low - (Math.abs(low) / 10 || 1), high + (Math.abs(low) / 10 || 1)];
  const valueAt = share => unscaled(low + share * (high - low));
  const rims = [valueAt(-MARGIN / 2), valueAt(1 + MARGIN / 2)], strip = valueAt(1 + STRIP);
  const cut = value => (value === null ? null : Math.min(Math.max(value, rims[0]), rims[1]));
  const isInStrip = place => hasStrip && stateOf(place) === "failed";
  const distinct = [...new Set(column.values)].filter(value => value !== null);
  const areWhole = distinct.length > 0 && distinct.every(Number.isInteger);
  const hasFew = column.group === "parameter" && distinct.length <= Math.min(7, data.all.length / 3);
  const ticks = hasFew ? distinct : niceTicks(valueAt(0), valueAt(1), isLog, areWhole);
  return {
    hasOwnTicks: isLog || areWhole || hasFew,
    cut, valueAt, ticks: ticks.map(value => [value, spelled(value, 4)]),
    at: place => (isInStrip(place) ? strip : cut(column.values[place])),
    beyond: place => column.values[place] !== null && Math.sign(column.values[place] - cut(column.values[place])),
    shareOf: value => (scaled(value) - low) / (high - low),
    type: isLog ? "log" : "linear",
    range: [-MARGIN, 1 + MARGIN + (hasStrip ? STRIP : 0)].map(share => low + share * (high - low)),
    filter(from, to) {
      // A span that reaches a rim takes in whatever lies beyond it.
      const least = from <= rims[0] ? -Infinity : from, most = to >= rims[1] ? Infinity : to;
      const hasValues = from <= rims[1], hasFailures = hasStrip && from <= strip && to >= strip;
      const [first, last] = areWhole ? [Math.ceil(least), Math.floor(most)] : [least, most];
      const label = hasValues ? spanLabel(column.name, first, last) : "failed";
      return filterOfColumn(column, label, (value, place) =>
        isInStrip(place) ? hasFailures : hasValues && value !== null && value >= least && value <= most);
    },
  };
}

function optionAxis(column) {
  const { options } = column, stride = Math.ceil(options.length / MOST_LABELLED_OPTIONS);
  // The golden ratio spreads the trials of an option evenly, and alike at every drawing.
  const jitter = place => (((place * 0.618034) % 1) - 0.5) * 0.45;
  return {
    hasOwnTicks: true,
    ticks: options.map((option, at) => [at, option]).filter(([at]) => at % stride === 0),
    at: place => (column.values[place] === null ? null : column.values[place] + jitter(place)),
    beyond: () => 0,
    shareOf: at => (at + 0.5) / options.length,
    valueAt: share => share * options.length - 0.5,
    type: "linear",
    range: [-0.6, options.length - 0.4],
    filter(from, to) {
      const chosen = options.filter((_, at) => at >= from - 0.25 && at <= to + 0.25), wanted = new Set(chosen);
      const label = `${shortened(column.name, 24)}: ${shortened(chosen.join(", ") || "none", 30)}`;
      return filterOfColumn(column, label, value => wanted.has(value));
    },
  };
}

function spanLabel(name, least, most) {
  const [short, from, to] = [shortened(name, 24), spelled(least, 3), spelled(most, 3)];
  if (least === -Infinity) return most === Infinity ? "" : `${short} ≤ ${to}`;
  return most === Infinity ? `${short} ≥ ${from}` : from === to ? `${short} = ${from}` : `${from} ≤ ${short} ≤ ${to}`;
}

/** Return a few round numbers. Parallel coordinates have no axes of Plotly's, which would find them. */
function niceTicks(low, high, isLog, areWhole) {
  const multiples = (from, to, step) => {
    const first = Math.ceil(from / step - 1e-9), count = Math.floor(to / step + 1e-9) - first + 1;
    return Array.from({ length: Math.min(Math.max(count, 0), 20) }, (_, at) => (first + at) * step);
  };
  const [from, to] = [low, high].map(Math.log10);
  if (isLog && to - from > 2.2) return multiples(from, to, Math.ceil((to - from) / 5)).map(power => 10 ** power);
  if (isLog && to - from > 0.7) {
    const decades = multiples(Math.floor(from), to, 1).map(power => 10 ** power);
    return decades.flatMap(each => [each, 2 * each, 5 * each]).filter(each => each >= 0.999 * low && each <= 1.001 * high);
  }
  const unit = 10 ** Math.floor(Math.log10((high - low) / 5));
  const step = [1, 2, 5, 10].map(each => each * unit).find(each => (high - low) / each <= 5.5);
  return multiples(low, high, areWhole ? Math.max(step, 1) : step);
}

/** Return an axis in Plotly's terms. */
function layoutOf(axis, title) {
  const layout = { type: axis.type, range: axis.range, title: { text: plain(title ?? "", 40), standoff: 8 } };
  if (axis.hasOwnTicks) {
    Object.assign(layout, { tickvals: axis.ticks.map(([at]) => at), ticktext: axis.ticks.map(([, text]) => plain(text)) });
  }
  return layout;
}

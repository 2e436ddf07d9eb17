// The one selection: the trials that pass every filter. A filter tests values and not places, so it
// also holds for the trials that come in later.

const filters = new Map(); // Each has a `label`, a `test` that makes a predicate, and maybe a `box`.
let isSelected = [];

function setFilter(id, filter) {
  if (filter) filters.set(id, filter);
  else filters.delete(id);
  showSelection();
}

function findSelection() {
  const tests = [...filters.values()].map(filter => filter.test());
  tests.push(...queryTests(byId("filter").value));
  isSelected = data.all.map(place => tests.every(test => test(place)));
  const count = isSelected.filter(Boolean).length, total = counted(data.all.length);
  byId("count").textContent = tests.length ? `${counted(count)} of ${total} selected` : `All ${total} selected`;
  const chips = [...filters].map(([id, { label }]) => {
    const onclick = () => { setFilter(id, null); byId("filter").focus({ preventScroll: true }); };
    return element("button", { name: id, ariaLabel: `Remove the filter ${label}`, onclick }, `${label} ×`);
  });
  refill(byId("chips"), chips);
}

function showSelection() {
  findSelection();
  showTable();
  showSelectionInPlots();
}

function filterOfPlaces(label, places) {
  const keys = new Set(places.map(place => data.keys[place]));
  return { label, test: () => place => keys.has(data.keys[place]) };
}

/** Return a filter that all those hold for. */
function allOf(parts) {
  const test = () => {
    const tests = parts.map(part => part.test());
    return place => tests.every(each => each(place));
  };
  return { label: parts.map(part => part.label).filter(Boolean).join(", ") || "all", test };
}

/** Return a filter on the values of a column, which include null. */
function filterOfColumn(column, label, holds) {
  const id = idOf(column);
  const test = () => {
    const current = columnOf(id);
    return place => holds(current ? valueOf(current, place) : null, place);
  };
  return { label, test };
}

const RELATIONS = {
  "<": (value, bound) => value < bound,
  "<=": (value, bound) => value <= bound,
  ">": (value, bound) => value > bound,
  ">=": (value, bound) => value >= bound,
  "=": (value, bound) => value === bound,
  "!=": (value, bound) => value !== bound,
};

/** Read a query like `rate<0.01 optimiser=adam memory`. Any other word must occur in a trial's row. */
function queryTests(query) {
  const words = query.toLowerCase().replace(/\s*([<>!]=|[<>=])\s*/g, "$1").match(/("[^"]*"|\S)+/g) ?? [];
  return words.map(word => word.replaceAll('"', "")).map(word => {
    const [, name, relation, bound] = word.match(/^(.+?)([<>!]=|[<>=])(.+)$/) ?? [];
    const column = data.columns.find(each => each.name.toLowerCase() === name);
    if (!column) return wordTest(word);
    const wanted = column.options ? bound : Number(bound);
    return place => {
      const value = valueOf(column, place);
      return value !== null && RELATIONS[relation](column.options ? value.toLowerCase() : value, wanted);
    };
  });
}

function wordTest(word) {
  const hasWord = text => text.toLowerCase().includes(word);
  const tests = data.columns.map(column => {
    if (!column.options) return /^[\d.e+-]+$/.test(word) && (place => hasWord(textOf(column, place)));
    const matches = column.options.map(hasWord);
    return place => matches[column.values[place]];
  }).filter(Boolean);
  return place => tests.some(test => test(place));
}

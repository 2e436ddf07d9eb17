// The table of the selected trials. It starts with the front or the best, and a few rows at a time.

const FIRST_ROWS = 25;
let sorting = null, rowCount = FIRST_ROWS;

function showTable() {
  const places = data.order.filter(place => isSelected[place]), column = sorting && columnOf(sorting.id);
  if (column) {
    // A blank always comes last. Options are numbered in their order, so they sort as numbers do.
    const { values } = column, isBlank = place => values[place] === null;
    places.sort((one, other) => isBlank(one) - isBlank(other) || sorting.sign * (values[one] - values[other]));
  }
  const table = byId("trials");
  refill(table.tHead, [element("tr", {}, ...data.columns.map(heading))]);
  refill(table.tBodies[0], places.slice(0, rowCount).map(row));
  byId("more").hidden = places.length <= rowCount;
  byId("more").textContent = `Show more of the ${counted(places.length)} trials`;
}

function heading(column) {
  const id = idOf(column), sign = sorting?.id === id ? sorting.sign : 0;
  const onclick = () => {
    sorting = { id, sign: sign > 0 ? -1 : 1 };
    showTable();
  };
  const ariaSort = ["descending", null, "ascending"][sign + 1];
  return element("th", { scope: "col", ariaSort }, element("button", { name: id, onclick }, column.name));
}

function row(place) {
  const key = data.keys[place], [number, ...others] = data.columns.map(column => textOf(column, place));
  const button = element("button", { name: `trial ${key}`, ariaLabel: nameOf(place), ariaPressed: opened.includes(key) }, number);
  const properties = { className: opened.includes(key) ? "opened" : "", onclick: () => toggleTrial(key) };
  return element("tr", properties, ...[button, ...others].map(content => element("td", {}, content)));
}

byId("more").onclick = () => {
  rowCount *= 4;
  showTable();
};

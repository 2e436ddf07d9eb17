// The trials, and how they are put into words. A trial is known by its *place* in the data's lists.
// Users' text reaches the page only through `element`, as text, or through `plain`, for Plotly.

let data;

function takeData(text) {
  data = JSON.parse(text);
  [data.number, data.state, data.objective] = data.columns;
  data.places = new Map(data.keys.map((key, place) => [key, place]));
  data.all = data.keys.map((_, place) => place);
  data.ranks = [];
  data.order.forEach((place, rank) => (data.ranks[place] = rank));
  data.rankedCount = data.all.filter(isWithinLimits).length;
}

const byId = id => document.getElementById(id);
const group = name => data.columns.filter(column => column.group === name);
const idOf = column => `${column.group} ${column.name}`;
const columnOf = id => data.columns.find(column => idOf(column) === id);
const stateOf = place => valueOf(data.state, place);
const timeOf = seconds => new Date(1000 * seconds).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "medium" });
const counted = number => number.toLocaleString("en");

function isWithinLimits(place) {
  return ["complete", "on the front"].includes(stateOf(place));
}

/** Return a number, a text, or null if the trial has none. */
function valueOf(column, place) {
  const value = column.values[place];
  return column.options && value !== null ? column.options[value] : value;
}

function spelled(value, digits = 5) {
  if (typeof value !== "number") return value ?? "";
  const size = Math.abs(value);
  if (size < 1e15 && (Number.isInteger(value) || size >= 10 ** digits)) return String(Math.round(value));
  const short = Number(value.toPrecision(digits));
  return size < 1e-4 || size >= 1e15 ? short.toExponential() : String(short);
}

function textOf(column, place, digits) {
  const text = spelled(valueOf(column, place), digits);
  if (column === data.number && column.values[place] < 0) return "earlier";
  return column === data.objective && stateOf(place) === "stopped" ? `≈ ${text}` : text;
}

function nameOf(place) {
  return data.number.values[place] < 0 ? "Earlier result" : `Trial ${data.number.values[place]}`;
}

/** Cut out a label's middle, since names of paths and processes differ at their ends. */
function shortened(label, length = 16) {
  const letters = [...label.replace(/\s+/g, " ")], half = length >> 1;
  if (letters.length > length) letters.splice(half, letters.length - length + 1, "…");
  return letters.join("");
}

/** Plotly reads some tags in its labels, which these entities prevent. */
function plain(label, length) {
  return shortened(label, length).replace(/[&<>]/g, mark => `&#${mark.charCodeAt(0)};`);
}

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** Replace the children of an element, and give the focus back to the button that had it. */
function refill(parent, children) {
  const name = parent.contains(document.activeElement) && document.activeElement.name;
  parent.replaceChildren(...children);
  const again = name && [...parent.querySelectorAll("button")].find(each => each.name === name);
  if (again) again.focus({ preventScroll: true });
}

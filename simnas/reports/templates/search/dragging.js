// Dragging a box over a chart. Plotly's own box selection would restyle every point at each move.

const LEAST_DRAG = 5; // A shorter one, in pixels, is a click.
let isDragging = false;

/** Call `ondrag` with each box that is dragged over a plot, in the units of its axes. */
function listenForDrags(plot, ondrag) {
  plot.addEventListener("pointerdown", start => {
    const area = start.target.closest(".nsewdrag")?.getBoundingClientRect();
    if (!area || start.button || !byId("dragging").checked) return;
    const outline = element("div", { className: "outline" }), listening = new AbortController();
    const within = (from, to, least, most) => [Math.max(Math.min(from, to), least), Math.min(Math.max(from, to), most)];
    const cornersAt = ({ clientX, clientY }) => [
      ...within(start.clientX, clientX, area.left, area.right), ...within(start.clientY, clientY, area.top, area.bottom),
    ];
    addEventListener("pointermove", event => {
      const [left, right, top, bottom] = cornersAt(event);
      if (!(isDragging ||= right - left + bottom - top > LEAST_DRAG)) return;
      outline.style.cssText = `left: ${left}px; top: ${top}px; width: ${right - left}px; height: ${bottom - top}px`;
      document.body.append(outline);
    }, listening);
    const finish = event => {
      listening.abort();
      outline.remove();
      setTimeout(() => (isDragging = false)); // Plotly is about to report the release as a click.
      if (!isDragging || event.type === "pointercancel") return;
      const [left, right, top, bottom] = cornersAt(event), { xaxis, yaxis } = plot.layout;
      const [x0, x1] = valuesAt(xaxis, [left, right].map(x => (x - area.left) / area.width));
      const [y0, y1] = valuesAt(yaxis, [top, bottom].map(y => (area.bottom - y) / area.height));
      ondrag({ x0, x1, y0, y1 });
    };
    for (const end of ["pointerup", "pointercancel"]) addEventListener(end, finish, listening);
  }, true);
}

/** Return the values at some shares of an axis's length, from the least. */
function valuesAt({ type, range: [from, to] }, shares) {
  return shares.map(share => from + share * (to - from)).map(at => (type === "log" ? 10 ** at : at)).sort((a, b) => a - b);
}

// Starts the page, and keeps it up with its file.

const PAUSE = 2000;
let shown = contents();

function showEverything() {
  takeData(shown.data);
  byId("explorer").hidden = !data.all.length;
  byId("written").textContent = `As of ${timeOf(shown.written)}`;
  findSelection();
  showTable();
  showAllCharts();
  showDetails();
}

async function loadPlotly() {
  const packed = await (await fetch(`data:application/gzip;base64,${byId("library").textContent}`)).blob();
  const code = await new Response(packed.stream().pipeThrough(new DecompressionStream("gzip"))).blob();
  const src = URL.createObjectURL(new Blob([code], { type: "text/javascript" }));
  await new Promise(onload => document.head.append(element("script", { src, onload, charset: "utf-8" })));
}

/** Return the contents of this page's file if it has changed. The page's head has the other half. */
async function news() {
  const frame = element("iframe", { hidden: true, src: `?since=${shown.written}&asked=${Date.now()}` });
  const listening = new AbortController();
  const answer = new Promise(resolve => {
    addEventListener("message", event => event.source === frame.contentWindow && resolve(event.data), listening);
    setTimeout(resolve, 5 * PAUSE, null); // The file may be gone.
  });
  document.body.append(frame);
  await answer;
  listening.abort();
  frame.remove();
  return answer;
}

async function keepUp() {
  for (;;) {
    await new Promise(resolve => setTimeout(resolve, PAUSE));
    const fresh = document.hidden ? null : await news();
    // New charts would end a drag that is under way, so the news is taken next time.
    if (!fresh || isDragging) continue;
    const before = new Map(shown.parts), anchor = readingAnchor(), height = anchor?.getBoundingClientRect().top;
    for (const [id, markup] of fresh.parts) if (markup !== before.get(id)) byId(id).innerHTML = markup;
    shown = fresh;
    showEverything();
    if (anchor?.isConnected) scrollBy(0, anchor.getBoundingClientRect().top - height);
  }
}

/** Return the first lasting part that is in view, unless the reader is at the top. */
function readingAnchor() {
  const isInView = part => part.getBoundingClientRect().bottom > 0;
  return isInView(byId("top")) ? null : [...document.querySelectorAll("section[id], #trials")].find(isInView);
}

document.addEventListener("click", ({ target }) => {
  const { key, select, label } = target.closest("button")?.dataset ?? {};
  if (key !== undefined) toggleTrial(key);
  if (key !== undefined && opened.length) byId("details").focus({ preventScroll: true });
  if (select) setFilter("suggested", filterOfPlaces(shortened(label, 50), select.split(",").map(Number)));
});
document.addEventListener("keydown", ({ key }) => {
  if (key !== "Escape") return;
  if (opened.length) return closeDetails();
  filters.clear();
  byId("filter").value = "";
  showSelection();
});
byId("filter").oninput = showSelection;
// A finger has to scroll too, so there dragging selects only on request.
byId("dragging").checked = !matchMedia("(pointer: coarse)").matches;
matchMedia("(prefers-color-scheme: dark)").onchange = showEverything;

showEverything();
await loadPlotly();
drawInView();
showDetails();
if (/^(file|https?):$/.test(location.protocol)) keepUp();

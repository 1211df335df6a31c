// Fits each table to its place: the last columns that do not fit move to the line under their row.
// The table's caption then holds the links that sort by them.

const KEPT = 2; // columns that never move

function fold(place) {
  const table = place.querySelector("table");
  table.querySelectorAll(".moved").forEach((copy) => copy.remove());
  table.querySelectorAll("[hidden]").forEach((cell) => (cell.hidden = false));
  table.deleteCaption();
  const titles = table.tHead.rows[0].cells;
  let shown = titles.length;
  while (shown > KEPT && place.scrollWidth > place.clientWidth) {
    const title = titles[--shown];
    title.hidden = true;
    if (title.querySelector("a")) table.createCaption().prepend(sorter(title));
    for (const { rows: [row, below] } of table.tBodies) {
      const cell = row.cells[shown];
      cell.hidden = true;
      if (cell.textContent) below.cells[0].prepend(moved(cell, title.textContent));
    }
  }
  for (const body of table.tBodies) body.rows[1].cells[0].colSpan = shown;
}

function sorter(title) {
  const link = title.querySelector("a").cloneNode(true);
  if (title.ariaSort) link.dataset.sort = title.ariaSort;
  return link;
}

function moved(cell, title) {
  const copy = document.createElement("div");
  copy.className = "moved";
  copy.dataset.title = title;
  copy.append(...cell.cloneNode(true).childNodes);
  return copy;
}

const widths = new WeakMap(); // of each place, when its table was last fitted
const resizes = new ResizeObserver((changes) => {
  for (const { target, contentRect } of changes) {
    if (!target.isConnected) resizes.unobserve(target);
    else if (widths.get(target) !== contentRect.width) requestAnimationFrame(() => fold(target));
    widths.set(target, contentRect.width);
  }
});

function watchTables() {
  for (const place of document.querySelectorAll(".ki [data-folds]")) if (!widths.has(place)) resizes.observe(place);
}

new MutationObserver(watchTables).observe(document.body, { childList: true, subtree: true });
document.fonts.addEventListener("loadingdone", () => document.querySelectorAll(".ki [data-folds]").forEach(fold));
watchTables();

// The table of questions: filtering and sorting it.

const formOf = (element) => element.closest(".questions").querySelector("form");
const idOf = (row) => row.querySelector("th b").textContent;
const hasMark = (element, mark) => element.dataset.marks.split(" ").includes(mark);
const valueOf = (element) => parseFloat(element.dataset.value);

function filterOf(form) {
  const { words, system } = form.elements;
  const isFound = searchFor(words.value);
  const marks = all(form, ".by-mark").map((select) => select.value).filter(Boolean);
  const isMarked = (cell, place) =>
    ["", String(place)].includes(system.value) && marks.every((mark) => hasMark(cell, mark));
  return (row) => isFound(idOf(row), row.cells[0].textContent) && all(row, "td").some(isMarked);
}

// `order` is "id", "mean", "spread" or a system's place, with "-" before it for highest first.
function sortKey(row, order) {
  const by = order.replace("-", "");
  if (by === "id") return Number(row.dataset.position);
  const values = all(row, "td").map(valueOf);
  const known = values.filter((value) => !Number.isNaN(value));
  let key = values[by];
  if (by === "mean") key = known.reduce((sum, value) => sum + value, 0) / known.length;
  if (by === "spread") key = Math.max(...known) - Math.min(...known);
  if (!Number.isFinite(key)) return Number.MAX_VALUE;
  return order.startsWith("-") ? -key : key;
}

function arrange(panel) {
  const form = formOf(panel);
  const order = form.elements.sort.value;
  const rows = all(panel, "tbody tr");
  const matches = filterOf(form);
  for (const row of rows) row.hidden = !matches(row);
  const keys = new Map(rows.map((row) => [row, sortKey(row, order)]));
  rows.sort((a, b) => keys.get(a) - keys.get(b) || a.dataset.position - b.dataset.position);
  panel.querySelector("tbody").append(...rows);
  for (const button of all(panel, "thead button")) {
    const directions = { [button.value]: "ascending", ["-" + button.value]: "descending" };
    button.parentElement.ariaSort = directions[order] ?? null;
  }
  describe(panel, rows.filter((row) => !row.hidden).map(idOf), rows.length);
  panel.querySelector(".scroll").scrollTop = 0;
}

// The count, the filter in words for paper, and the option that asks these questions again.
function describe(panel, ids, total) {
  const count = `${ids.length} of ${total} questions`;
  const chosen = all(panel, "form label").flatMap(({ firstChild: name, control }) => {
    const words = control.selectedOptions?.[0]?.text ?? `“${control.value}”`;
    return control.value && control.value !== "id" ? `${name.data.trim()}: ${words}` : [];
  });
  panel.querySelector("output").textContent = count;
  panel.querySelector("tfoot b").textContent = [count, ...chosen].join(" · ");
  const listed = ids.join(",");
  const quoted = /^[\w,.-]*$/.test(listed) ? listed : `'${listed.replaceAll("'", "'\\''")}'`;
  panel.querySelector(".rerun pre").textContent = `--sample-id ${quoted}`;
  panel.querySelector(".rerun").hidden = !ids.length || ids.length === total;
}

// What the form has been set to, as the address holds it.
function tableChoices(panel) {
  const chosen = [...new FormData(formOf(panel))];
  return chosen.filter(([name, value]) => value && !(name === "sort" && value === "id"));
}

function addressOf(panel) {
  return `#${panel.id}?${new URLSearchParams(tableChoices(panel))}`;
}

// A table that is already as chosen keeps its place.
function setTable(panel, choices) {
  const before = addressOf(panel);
  const form = formOf(panel);
  form.reset();
  for (const field of form.elements) {
    if (choices.has(field.name)) field.value = choices.get(field.name);
  }
  if (addressOf(panel) !== before) arrange(panel);
}

function watchTable(panel) {
  const form = formOf(panel);
  const update = () => {
    arrange(panel);
    history.replaceState(null, "", addressOf(panel));
  };
  form.addEventListener("input", update);
  form.addEventListener("submit", (event) => event.preventDefault());
  panel.querySelector("thead").addEventListener("click", ({ target }) => {
    const by = target.closest("button")?.value;
    if (!by) return;
    form.elements.sort.value = form.elements.sort.value === by && by !== "id" ? "-" + by : by;
    update();
  });
  panel.querySelector("tbody").addEventListener("click", ({ target }) => {
    const cell = target.closest("td");
    if (cell) location.hash = `${cell.parentElement.id}?a=${cell.cellIndex - 1}`;
  });
}

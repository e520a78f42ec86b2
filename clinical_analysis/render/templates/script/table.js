// The table of questions: filtering and sorting it.

const formOf = (element) => element.closest(".questions").querySelector("form");
const idOf = (row) => row.querySelector("th b").textContent;
const hasMark = (element, mark) => element.dataset.marks?.split(" ").includes(mark);
const systemsOf = (element) => [...formOf(element).elements.system].slice(1).map(({ value }) => value);
const valueOf = (element) => parseFloat(element.dataset.value);

function filterOf(form) {
  const { ids, words, show, system } = form.elements;
  const isFound = searchFor(words.value);
  const linked = new Set(ids.value.split(" "));
  const groups = all(form, ".by-group").filter(({ value }) => value);
  const isMarked = (cell) => [0, cell.cellIndex].includes(system.selectedIndex) && hasMark(cell, show.value);
  return (row) =>
    (!ids.value || linked.has(row.id.replace(/^.*?q/, ""))) &&
    groups.every(({ name, value }) => row.dataset[name] === value) &&
    (!show.value || all(row, "td").some(isMarked)) &&
    isFound(idOf(row), row.cells[0].textContent);
}

// `order` is "", "mean", "spread" or "of:" and a system, with "-" before it for highest first.
function sortKey(row, order, systems) {
  const by = order.replace(/^-/, "");
  if (!by) return Number(row.dataset.position);
  const values = all(row, "td").map(valueOf);
  const known = values.filter((value) => !Number.isNaN(value));
  let key = values[systems.indexOf(by.slice(3))];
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
  const systems = systemsOf(panel);
  for (const row of rows) row.hidden = !matches(row);
  const keys = new Map(rows.map((row) => [row, sortKey(row, order, systems)]));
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
    return control.value ? `${name.data.trim()}: ${words}` : [];
  });
  panel.querySelector(".show-all").hidden = ids.length === total;
  panel.querySelector("output").textContent = count;
  panel.querySelector("tfoot b").textContent = [count, ...chosen].join(" · ");
  const listed = ids.join(",");
  const quoted = /^[\w,.-]*$/.test(listed) ? listed : `'${listed.replaceAll("'", "'\\''")}'`;
  panel.querySelector(".rerun pre").textContent = `--sample-id ${quoted}`;
  panel.querySelector(".rerun").hidden = !ids.length || ids.length === total;
}

// What the form has been set to, as the address holds it.
function tableChoices(panel) {
  return [...new FormData(formOf(panel))].filter(([, value]) => value);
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
    if (field.selectedIndex < 0) field.selectedIndex = 0; // a link from another report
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
    if (by === undefined) return;
    form.elements.sort.value = form.elements.sort.value === by && by ? "-" + by : by;
    update();
  });
  panel.querySelector("tbody").addEventListener("click", ({ target }) => {
    const cell = target.closest("td");
    if (!cell) return;
    const a = systemsOf(panel)[cell.cellIndex - 1];
    location.hash = `${cell.parentElement.id}?${new URLSearchParams({ a })}`;
  });
}

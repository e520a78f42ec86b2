// The address holds the state, so any view can be linked to and the Back button works:
//   #s1-questions?show=penalty&system=0   the first section's table, filtered
//   #s1q13?a=0&b=2                        its question 13, with two answers side by side
"use strict";

const all = (root, selector) => [...root.querySelectorAll(selector)];
let dialog, pickers;
let openRow = null;
let lastLink = null;

// The table of questions

function matches(row, form) {
  const { words, system } = form.elements;
  const text = folded(row.cells[0].textContent);
  const cells = all(row, "td").filter((cell, place) => ["", String(place)].includes(system.value));
  const marks = all(form, ".by-mark").map((select) => select.value).filter(Boolean);
  return (
    folded(words.value).split(/\s+/).every((word) => text.includes(word)) &&
    cells.some((cell) => marks.every((mark) => hasMark(cell, mark)))
  );
}

// So that "isn't" finds "Isn’t", and "naive" finds "naïve".
function folded(text) {
  return text.normalize("NFKD").replace(/\p{M}/gu, "").replace(/[‘’]/g, "'").toLowerCase();
}

function hasMark(cell, mark) {
  return cell.dataset.marks.split(" ").includes(mark);
}

// `order` is "id", "mean", "spread" or a system's place, with "-" before it for highest first.
function sortKey(row, order) {
  const by = order.replace("-", "");
  if (by === "id") return Number(row.dataset.position);
  const values = all(row, "td").map((cell) => parseFloat(cell.dataset.value));
  const known = values.filter((value) => !Number.isNaN(value));
  let key = values[by];
  if (by === "mean") key = known.reduce((sum, value) => sum + value, 0) / known.length;
  if (by === "spread") key = Math.max(...known) - Math.min(...known);
  if (!Number.isFinite(key)) return Number.MAX_VALUE;
  return order.startsWith("-") ? -key : key;
}

function arrange(panel) {
  const form = panel.querySelector("form");
  const order = form.elements.sort.value;
  const rows = all(panel, "tbody tr");
  for (const row of rows) row.hidden = !matches(row, form);
  const keys = new Map(rows.map((row) => [row, sortKey(row, order)]));
  rows.sort((a, b) => keys.get(a) - keys.get(b) || a.dataset.position - b.dataset.position);
  panel.querySelector("tbody").append(...rows);
  for (const button of all(panel, "thead button")) {
    const directions = { [button.value]: "ascending", ["-" + button.value]: "descending" };
    button.parentElement.ariaSort = directions[order] ?? null;
  }
  const shown = rows.filter((row) => !row.hidden).length;
  panel.querySelector("output").textContent = `${shown} of ${rows.length} questions`;
  panel.querySelector(".scroll").scrollTop = 0;
}

function addressOf(panel) {
  const chosen = [...new FormData(panel.querySelector("form"))].filter(([, value]) => value);
  return `#${panel.id}?${new URLSearchParams(chosen)}`;
}

function watchTable(panel) {
  const form = panel.querySelector("form");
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

function showTable(panel, choices) {
  const form = panel.querySelector("form");
  form.reset();
  for (const field of form.elements) {
    if (choices.has(field.name)) field.value = choices.get(field.name);
  }
  arrange(panel);
  panel.scrollIntoView();
  panel.focus({ preventScroll: true });
}

// One question

// Its HTML was escaped when the report was written, then gzipped to keep the file small.
async function unpacked(row) {
  const packed = atob(document.getElementById(`packed-${row.id}`).content.textContent);
  const bytes = Uint8Array.from(packed, (character) => character.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  const template = document.createElement("template");
  template.innerHTML = await new Response(stream).text();
  return template.content;
}

// The system that the table is filtered to, or else the first that has the chosen mark.
function placeOfInterest(row) {
  const { show, system } = row.closest(".questions").querySelector("form").elements;
  const marked = all(row, "td").findIndex((cell) => hasMark(cell, show.value));
  return system.value || String(Math.max(marked, 0));
}

async function showQuestion(row, choices) {
  openRow = row;
  const question = await unpacked(row);
  if (openRow !== row) return;
  const options = all(question, "datalist option");
  const find = (value) => options.find((option) => option.value === value);
  const first = find(choices.get("a") ?? placeOfInterest(row)) ?? options[0];
  const second = find(choices.get("b")) ?? options.find((option) => option !== first);
  const chosen = [first, second].filter(Boolean).map((option) => option.value);
  pickers.forEach((picker, side) => {
    picker.replaceChildren(...options.map((option) => option.cloneNode(true)));
    picker.value = chosen[side];
    picker.hidden = side >= chosen.length;
  });
  for (const pair of all(question, ".pair")) {
    const sides = chosen.map((value) => pair.querySelector(`[data-reply="${value}"]`));
    pair.replaceChildren(...sides.map((side) => side.cloneNode(true)));
  }
  for (const part of all(question, "details.part")) {
    part.hidden = !part.querySelector(".pair > :not(:empty)");
  }
  for (const button of all(dialog, "[data-step]")) {
    button.disabled = !neighbour(row, button.dataset.step);
  }
  dialog.querySelector("article").replaceChildren(question);
  if (!dialog.open) dialog.showModal();
  if (!pickers.includes(document.activeElement)) dialog.scrollTop = 0;
  all(dialog, ".item").find((item) => item.dataset.item === choices.get("item"))?.scrollIntoView();
}

function neighbour(row, step) {
  const shown = all(row.parentElement, "tr").filter((other) => !other.hidden || other === row);
  return shown[shown.indexOf(row) + Number(step)];
}

function pickedAnswers() {
  return new URLSearchParams({ a: pickers[0].value, b: pickers[1].value });
}

function watchDialog() {
  dialog.addEventListener("change", () => location.replace(`#${openRow.id}?${pickedAnswers()}`));
  for (const button of all(dialog, "[data-step]")) {
    button.addEventListener("click", () => {
      const row = neighbour(openRow, button.dataset.step);
      const { show } = row.closest(".questions").querySelector("form").elements;
      location.replace(show.value ? `#${row.id}` : `#${row.id}?${pickedAnswers()}`);
    });
  }
  dialog.querySelector(".close").addEventListener("click", () => dialog.close());
  dialog.addEventListener("close", () => {
    if (!openRow || dialog.open) return;
    const panel = openRow.closest(".questions");
    history.replaceState(null, "", addressOf(panel));
    // Back to the link in a list, or else to the question that was read last.
    (lastLink && !panel.contains(lastLink) ? lastLink : openRow.querySelector("a")).focus();
    openRow = null;
  });
}

// A phone shows a summary's row as a card, in which each figure needs its own heading.
function labelCells(table) {
  const headings = table.tHead.rows[0].cells;
  for (const cell of all(table, "td")) cell.dataset.label = headings[cell.cellIndex].textContent;
}

// Links

function follow() {
  const [id, query] = location.hash.slice(1).split("?");
  const target = document.getElementById(id);
  const choices = new URLSearchParams(query);
  if (target?.matches(".questions tr")) return showQuestion(target, choices);
  openRow = null;
  dialog.close();
  if (target?.matches(".questions")) showTable(target, choices);
}

function start() {
  dialog = document.querySelector("dialog");
  pickers = all(dialog, "select");
  all(document, ".questions").forEach(watchTable);
  all(document, ".summary table").forEach(labelCells);
  watchDialog();
  addEventListener("hashchange", follow);
  document.querySelector("main").addEventListener("click", ({ target }) => {
    lastLink = target.closest("a");
    // A link to the address that is already shown changes no hash.
    if (lastLink?.hash === location.hash && location.hash) follow();
  });
  follow();
}

// Before the body is read, so that a large table is laid out once.
document.documentElement.classList.add("scripted");
addEventListener("DOMContentLoaded", start);

// The address holds the state, so any view can be linked to, reloaded, and left by the Back button:
//   #r3fa9c1-questions?show=penalties&system=gpt-5   a ranking's table, filtered
//   #r3fa9c1q13?a=gpt-5&b=grok-4                     its question 13, with two answers side by side
"use strict";

const all = (root, selector) => [...root.querySelectorAll(selector)];
let lastLink = null;

function addressed() {
  const [id, query] = location.hash.slice(1).split("?");
  return { target: document.getElementById(id), choices: new URLSearchParams(query) };
}

function follow() {
  const { target, choices } = addressed();
  if (target?.matches(".questions tr")) return enterQuestion(target, choices);
  const isTable = target?.matches(".questions");
  if (isTable) setTable(target, choices);
  if (openRow) return leaveQuestion();
  if (isTable) {
    target.scrollIntoView();
    target.focus({ preventScroll: true });
  }
}

// A question's address takes on the table's choices, unless it brings its own.
function enterQuestion(row, choices) {
  const panel = row.closest(".questions");
  if ([...formOf(panel).elements].some(({ name }) => choices.has(name))) setTable(panel, choices);
  for (const [name, value] of tableChoices(panel)) choices.set(name, value);
  if (choices.size) history.replaceState(null, "", `#${row.id}?${choices}`);
  showQuestion(row, choices);
}

// Back to the link in a list, or else to the question that was read last.
function leaveQuestion() {
  const isFromList = lastLink && !lastLink.closest(".questions") && /^#r[\da-f]+q/.test(lastLink.hash);
  const place = isFromList ? lastLink : openRow.querySelector("a");
  openRow = null;
  dialog.close();
  // After the browser has put the page back where it had it, which a reload makes it forget.
  setTimeout(() => {
    place.focus();
    place.scrollIntoView({ block: "nearest" });
  });
}

// A phone shows a summary's row as a card, in which each figure needs its own heading.
function labelCells(table) {
  const headings = table.tHead.rows[0].cells;
  for (const cell of all(table, "td")) cell.dataset.label = headings[cell.cellIndex].textContent;
}

// The text is selected too, for a browser that keeps its clipboard from the page.
function copy({ target: button }) {
  const text = button.previousElementSibling;
  getSelection().selectAllChildren(text);
  navigator.clipboard?.writeText(text.textContent).then(() => {
    button.textContent = "Copied";
    setTimeout(() => (button.textContent = "Copy"), 2000);
  }, console.warn);
}

function start() {
  all(document, ".questions").forEach(watchTable);
  all(document, ".summary table").forEach(labelCells);
  for (const button of all(document, ".copy button")) button.addEventListener("click", copy);
  for (const link of all(document, ".save")) link.href = link.closest("figure").querySelector("img").src;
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

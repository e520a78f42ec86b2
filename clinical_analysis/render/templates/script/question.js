// One question, in a dialog, with two answers side by side.

let dialog, pickers;
let openRow = null;

// Its HTML was escaped when the report was written, then gzipped to keep the file small.
async function unpacked(row) {
  const packed = atob(document.getElementById(`packed-${row.id}`).content.textContent);
  const bytes = Uint8Array.from(packed, (character) => character.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  const template = document.createElement("template");
  template.innerHTML = await new Response(stream).text();
  return template.content;
}

// Of answers with equal keys, or with none, the one whose system ranks higher.
function highest(answers, key) {
  const known = answers.filter((answer) => !Number.isNaN(key(answer)));
  return known.reduce((best, answer) => (key(answer) > key(best) ? answer : best), known[0]) ?? answers[0];
}

// The two answers that the address names, or else those that the table's filter and sort are about.
function pairOf(row, answers, choices) {
  const { show, system, sort } = formOf(row).elements;
  const isOf = (name) => (answer) => answer.dataset.system === name;
  const named = (side) => answers.find(({ value }) => value === choices.get(side)) ?? answers.find(isOf(choices.get(side)));
  const narrowed = (some, test) => (some.some(test) ? some.filter(test) : some);
  const cellOf = (answer) => row.cells[systemsOf(row).indexOf(answer.dataset.system) + 1];
  const varies = show.value === "varies";
  const wantsExtremes = varies || sort.value === "-spread";

  let likely = narrowed(answers, isOf(system.value));
  likely = narrowed(likely, (answer) => hasMark(cellOf(answer), show.value));
  likely = narrowed(likely, (answer) => hasMark(answer, show.value));
  likely = narrowed(likely, isOf(sort.value.replace(/^-?of:/, "")));
  const first = named("a") ?? (wantsExtremes ? highest(likely, valueOf) : likely[0]);
  if (!first) return [];

  const isOwn = isOf(first.dataset.system);
  const rest = answers.filter((answer) => answer !== first);
  const others = narrowed(rest, (answer) => isOwn(answer) === varies);
  const distance = (answer) => Math.abs(valueOf(answer) - valueOf(first));
  const second = named("b") ?? (wantsExtremes ? highest(others, distance) : others[0]);
  return second ? [first, second] : [first];
}

function putDifferingFirst(rubric) {
  const items = all(rubric, ".item");
  const labels = items.map((item) => all(item, ".label").map((label) => label.textContent));
  if (!labels.some((pair) => pair.length === 2)) return;
  const differing = items.filter((_, place) => labels[place][0] !== labels[place][1]);
  rubric.querySelector(".differing").textContent = differing.length
    ? `The two differ on ${differing.length} of ${items.length} items, shown first`
    : "The two have the same verdict on every item";
  items.find((item) => !differing.includes(item))?.classList.toggle("first-alike", differing.length > 0);
  rubric.querySelector("summary").after(...differing);
}

async function showQuestion(row, choices) {
  openRow = row;
  const question = await unpacked(row);
  if (openRow !== row) return;
  const answers = all(question, "datalist option");
  const chosen = pairOf(row, answers, choices);
  pickers.forEach((picker, side) => {
    picker.replaceChildren(...answers.map((answer) => answer.cloneNode(true)));
    picker.value = chosen[side]?.value;
    picker.previousElementSibling.textContent = chosen[side]?.text;
    picker.parentElement.hidden = side >= chosen.length;
  });
  for (const pair of all(question, ".pair")) {
    const sides = chosen.map((answer) => pair.children[answers.indexOf(answer)]);
    pair.replaceChildren(...sides.map((side) => side.cloneNode(true)));
  }
  for (const part of all(question, "details.part")) {
    part.hidden = !part.querySelector(".pair > :not(:empty)");
  }
  // The end of a wide table's row may be out of sight.
  for (const sign of all(question, "tr .sign")) sign.closest("tr").cells[0].append(sign);
  putDifferingFirst(question.querySelector(".rubric"));
  for (const button of all(dialog, "[data-step]")) {
    button.disabled = !neighbour(row, button.dataset.step);
  }
  const { stamp, licence } = row.closest("section").dataset;
  question.querySelector(".about").append(` · ${stamp}`);
  dialog.querySelector("footer").textContent = licence;
  dialog.querySelector("article").replaceChildren(question);
  if (!dialog.open) dialog.showModal();
  if (!pickers.includes(document.activeElement)) dialog.scrollTop = 0;
}

// Opens a statement's card below it in the answer, or below its table, which may be wider than the screen.
function toggleStatement({ target }) {
  const marked = target.closest(".answer :is(.said, .sign)");
  if (!marked || (marked.matches(".said") && !getSelection().isCollapsed)) return;
  const which = `[data-statement="${marked.dataset.statement}"]`;
  const answer = marked.closest(".answer");
  const button = answer.querySelector(`.sign${which}`);
  const opened = answer.querySelector(`.statement${which}`);
  button.ariaExpanded = String(!opened);
  if (opened) return opened.remove();
  const side = `[data-answer="${answer.parentElement.dataset.answer}"]`;
  const card = dialog.querySelector(`${side} > .statement${which}`).cloneNode(true);
  (button.closest("table") ?? button).after(card);
  card.scrollIntoView({ block: "nearest" });
}

function neighbour(row, step) {
  const shown = all(row.parentElement, "tr").filter((other) => !other.hidden || other === row);
  return shown[shown.indexOf(row) + Number(step)];
}

// A pair that the reader chose is kept. One that the table's view chose is chosen afresh.
function step(by) {
  const { a, b } = Object.fromEntries(addressed().choices);
  const { show, system, sort } = formOf(openRow).elements;
  const followsView = sort.value === "-spread" || (show.value && !system.value);
  const kept = b ? { a, b } : a && !followsView ? { a } : {};
  location.replace(`#${neighbour(openRow, by).id}?${new URLSearchParams(kept)}`);
}

function pickedAnswers() {
  return new URLSearchParams({ a: pickers[0].value, b: pickers[1].value });
}

function watchDialog() {
  dialog = document.querySelector("dialog");
  pickers = all(dialog, "select");
  dialog.addEventListener("change", () => location.replace(`#${openRow.id}?${pickedAnswers()}`));
  dialog.addEventListener("click", toggleStatement);
  for (const button of all(dialog, "[data-step]")) {
    button.addEventListener("click", () => step(button.dataset.step));
  }
  dialog.querySelector(".close").addEventListener("click", () => dialog.close());
  dialog.addEventListener("close", () => {
    if (!openRow || dialog.open) return;
    history.replaceState(null, "", addressOf(openRow.closest(".questions")));
    leaveQuestion();
  });
}

// Shows what Python computed. The only things worked out here are order, visibility and layout.
"use strict";

const CARDS_AT_ONCE = 12;
const MOST_CAPTIONS = 6;
const MOST_CAPTIONS_ENLARGED = 24;
const STATE_NAMES = {
  fp: "false positive", fn: "missed", tp: "hit", found: "label, found", ignored: "ignored",
};

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const slider = byId("score");
const table = byId("class-table");
const classRows = [...table.tBodies[0].rows];
const viewer = byId("viewer");

let group = "any/all";
let cards = [];
let viewed = null;
let sortedBy = null;

function element(tag, className, text) {
  return Object.assign(document.createElement(tag), { className, textContent: text });
}

// The slider

function fill(parent, changes) {
  const cells = changes.findLast(([from]) => from <= slider.valueAsNumber)[1].split(" ");
  parent.querySelectorAll(".live").forEach((cell, at) => { cell.textContent = cells[at]; });
}

function moveTo(step) {
  for (const [input, output] of [[slider, "score-text"], [byId("viewer-score"), "viewer-text"]]) {
    input.value = step;
    input.setAttribute("aria-valuetext", data.scores[step]);
    byId(output).textContent = data.scores[step];
  }
  fill(byId("overall"), data.overall);
  for (const row of classRows) fill(row, data.classes[row.dataset.label]);
  if (sortedBy) sortClasses();
  cards.forEach(draw);
  if (viewed) draw(viewed);
}

// The class table

function sortClasses() {
  const column = sortedBy.cellIndex;
  const sign = sortedBy.getAttribute("aria-sort") === "ascending" ? 1 : -1;
  const text = (row) => row.cells[column].textContent;
  const value = (row) => parseFloat(text(row).replaceAll(",", ""));
  const byName = (a, b) => sign * text(a).localeCompare(text(b), undefined, { numeric: true });
  const byValue = (a, b) => isNaN(value(a)) - isNaN(value(b)) || sign * (value(a) - value(b)) || 0;
  table.tBodies[0].append(...[...classRows].sort(column ? byValue : byName));
}

function sortBy(heading) {
  const rising = heading.getAttribute("aria-sort") === "ascending";
  sortedBy?.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", rising ? "descending" : "ascending");
  sortedBy = heading;
  sortClasses();
}

function searchClasses() {
  const wanted = byId("search").value.trim().toLowerCase();
  for (const row of classRows) row.hidden = !row.cells[0].textContent.toLowerCase().includes(wanted);
  byId("no-class").hidden = classRows.some((row) => !row.hidden);
}

// The gallery

const examples = () => data.groups[group]?.at(-1) ?? [];
const isOfSuspects = () => data.suspectKinds.includes(group.split("/")[0]);

function newCard(place, enlarged) {
  const [image, chosen] = examples()[place];
  const source = data.cards[image];
  const node = byId("card").content.firstElementChild.cloneNode(true);
  const find = (selector) => node.querySelector(selector);
  node.classList.toggle("filtered", group !== "any/all");
  find(".frame").style.setProperty("--ratio", source.frame.join(" / "));
  find("svg").setAttribute("viewBox", `0 0 ${source.frame.join(" ")}`);
  if (source.picture) find("img").src = source.picture;
  else find("img").remove();
  find(".name").textContent = find(".name").title = source.name;
  find(".stage").setAttribute("aria-label", `Enlarge ${source.name}`);
  find(".stage").disabled = enlarged;
  find(".stage").addEventListener("click", () => view(place));
  const blank = find("g");
  const marks = source.marks.map((mark, at) => {
    const shape = blank.cloneNode(true);
    const [edge, line, dots] = shape.children;
    edge.setAttribute("d", mark.path);
    line.setAttribute("d", mark.path);
    dots.setAttribute("d", mark.dots ?? "");
    return { ...mark, shape, chosen: chosen.includes(at) };
  });
  const layers = [false, true].flatMap((top) => marks.filter((mark) => mark.chosen === top));
  blank.replaceWith(...layers.map((mark) => mark.shape));
  if (isOfSuspects() && !enlarged) {
    find(".doubt").textContent = chosen.map((at) => marks[at].doubt).find(Boolean) ?? "";
  }
  const card = { node, source, marks, place, enlarged };
  draw(card);
  return card;
}

function stateOf(mark) {
  const kept = slider.valueAsNumber <= mark.until;
  if (mark.kind === "label") return kept ? "found" : "fn";
  if (mark.kind === "ignored") return "ignored";
  // A suspect may rest on a prediction below the slider, and would make no sense without it.
  if (!kept && !(mark.chosen && isOfSuspects())) return null;
  return mark.kind === "absorbed" ? "ignored" : mark.kind;
}

function draw({ node, source, marks, enlarged }) {
  const isMistake = (mark) => mark.state === "fp" || mark.state === "fn";
  for (const mark of marks) {
    mark.state = stateOf(mark);
    mark.stressed = mark.chosen || (group === "any/all" && isMistake(mark));
    const look = mark.state ? `${mark.state}${mark.stressed ? " stressed" : ""}` : "absent";
    mark.shape.setAttribute("class", look);
  }
  const shown = marks.filter((mark) => mark.state);
  const worthNaming = (mark) => mark.state !== "found" || mark.doubt;
  const named = shown.filter((mark) => mark.stressed && worthNaming(mark));
  const most = enlarged ? MOST_CAPTIONS_ENLARGED : MOST_CAPTIONS;
  node.querySelector(".captions").replaceChildren(...(named.length > most ? [] : named).map(caption));
  node.querySelector(".cut").hidden = slider.valueAsNumber > source.cut;
  fill(node, source.counts);
  if (enlarged) listMarks(shown.filter(worthNaming));
}

// A label is named below and a prediction above, since the two often coincide.
function caption(mark) {
  const [left, top, right, bottom] = mark.bounds;
  const text = element("span", mark.state, mark.text);
  const below = mark.kind === "label";
  const hangs = below ? bottom < 92 : top < 8;
  const edge = `${below ? bottom : top}%`;
  Object.assign(text.style, hangs ? { top: edge } : { bottom: `calc(100% - ${edge})` });
  Object.assign(text.style, left < 80 ? { left: `${left}%` } : { right: `${100 - right}%` });
  return text;
}

function listMarks(marks) {
  const order = Object.keys(STATE_NAMES);
  marks.sort((a, b) => b.stressed - a.stressed || order.indexOf(a.state) - order.indexOf(b.state));
  byId("marks").replaceChildren(...marks.map((mark) => {
    const item = element("li", mark.state, "");
    const outcome = [STATE_NAMES[mark.state], mark.error].filter(Boolean).join(", ");
    item.append(element("b", "", mark.text), ` ${outcome} `, element("i", "", mark.doubt ?? ""));
    item.onpointerenter = () => mark.shape.classList.add("pointed");
    item.onpointerleave = () => mark.shape.classList.remove("pointed");
    return item;
  }));
}

function showMore() {
  const places = [...examples().keys()].slice(cards.length, cards.length + CARDS_AT_ONCE);
  const added = places.map((place) => newCard(place, false));
  cards.push(...added);
  byId("cards").append(...added.map((card) => card.node));
  byId("more").hidden = cards.length === examples().length;
  return added;
}

function showGroup(key, title = "") {
  const [kind, label] = key.split("/");
  const isCell = kind === "cell";
  Object.assign(byId("cell"), { value: isCell ? key : "", textContent: title, hidden: !isCell });
  byId("kind").value = isCell ? key : kind;
  byId("label").value = isCell ? "all" : label;
  group = key;
  const [cases, images, held] = data.groups[key] ?? [];
  const counted = (count, noun) => `${count} ${noun}${count === "1" ? "" : "s"}`;
  const sampled = held === images ? "" : `; this file holds ${held === "0" ? "none" : held} of them`;
  byId("found").textContent = cases
    ? `${counted(cases, "case")} in ${counted(images, "image")}${sampled}.`
    : "There are no such cases.";
  cards = [];
  byId("cards").replaceChildren();
  showMore();
}

function filter() {
  const kind = byId("kind").value;
  if (kind === group && byId("label").value === "all") return;
  showGroup(`${kind === group ? "any" : kind}/${byId("label").value}`);
}

function view(place) {
  if (!examples()[place]) return;
  viewed = newCard(place, true);
  byId("viewed").replaceChildren(viewed.node);
  if (!viewer.open) viewer.showModal();
}

// A link's count is of the operating score, so the slider goes back there.
function follow(link) {
  moveTo(slider.defaultValue);
  showGroup(link.dataset.group, link.title);
  view(examples().findIndex(([image]) => String(image) === link.dataset.card));
}

slider.addEventListener("input", () => moveTo(slider.value));
byId("viewer-score").addEventListener("input", (event) => moveTo(event.target.value));
byId("reset").addEventListener("click", () => moveTo(slider.defaultValue));
byId("search").addEventListener("input", searchClasses);
for (const button of table.tHead.querySelectorAll("button")) {
  button.addEventListener("click", () => sortBy(button.parentNode));
}
for (const id of ["kind", "label"]) byId(id).addEventListener("change", filter);
byId("more").addEventListener("click", () => showMore()[0].node.querySelector("button").focus());
byId("previous").addEventListener("click", () => view(viewed.place - 1));
byId("next").addEventListener("click", () => view(viewed.place + 1));
byId("close").addEventListener("click", () => viewer.close());
viewer.addEventListener("click", (event) => event.target === viewer && viewer.close());
viewer.addEventListener("keydown", (event) => {
  const move = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  if (move && event.target.type !== "range") view(viewed.place + move);
});
document.addEventListener("click", (event) => {
  const link = event.target.closest("a[data-group]");
  if (!link) return;
  if (link.dataset.card) event.preventDefault();
  follow(link);
});

moveTo(slider.defaultValue);
showGroup(data.groups[group] || !data.groups["tp/all"] ? group : "tp/all");

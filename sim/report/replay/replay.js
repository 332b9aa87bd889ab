// Draws the states that Python worked out. It knows no rule of the game.
"use strict";

const game = JSON.parse(document.getElementById("game").textContent);
const byId = (id) => document.getElementById(id);
const last = game.frames.length - 1;
const PLAY_MILLISECONDS = 700;
let at = 0; // the frame: 0 is the deal, and the first turn begins with 1
let viewer = game.viewer; // a seat, or null for all hands
let timer = null;

// A frame names each text by its place in `game.texts`, since most repeat from move to move.
const frames = game.frames.map(([turn, seat, stock, deed, publicDeed, moved, pile, melds, seats], index) => {
  const cards = (place) => game.texts[place].match(/[^ |]+/g) ?? [];
  const sizes = (place) => game.texts[place].split("|").map((group) => group.split(" ").filter(Boolean).length);
  return {
    move: game.firstMove + index, turn, seat, stock,
    caption: () => `${game.labels[seat]} ${game.texts[sees(seat) ? deed : publicDeed]}`,
    cost: () => game.costs.find((cost) => cost.move === game.firstMove + index && sees(cost.seat)),
    moved: cards(moved),
    pile: cards(pile),
    melds: melds.map(cards),
    seats: seats.map(([hand, known, worth, size, putDown]) => (
      { hand: cards(hand), groups: sizes(hand), known: cards(known), worth: game.texts[worth], size, putDown })),
  };
});

function sees(seat) {
  return viewer === null || viewer === seat;
}

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  node.className = className;
  node.append(...children);
  return node;
}

// Two decks have two of a card, so each of `moved` and `known` marks only the last copy that is left.
function faceUp(texts, moved, known = []) {
  const copies = (cards, text) => cards.filter((each) => each === text).length;
  return texts.map((text, place) => {
    const [rank, suit, kind, name] = game.faces[text];
    const card = element("div", `card ${kind}`, element("span", "", rank), element("span", "", suit));
    const later = copies(texts.slice(place + 1), text);
    card.dataset.card = text;
    card.title = name;
    card.classList.toggle("moved", later < copies(moved, text));
    if (later < copies(known, text)) {
      card.classList.add("known");
      card.title += ": taken from the discard pile, so everyone knows it";
    }
    return card;
  });
}

// The cards of this move, if it brought them to a place. `cardsOf` reads that place from a frame.
function movedTo(cardsOf) {
  const [before = [], now] = [at ? cardsOf(frames[at - 1]) : [], cardsOf(frames[at])];
  return now.length > before.length || !before.includes(now.at(-1)) ? frames[at].moved : [];
}

function blanks(kind, count) {
  return Array.from({ length: count }, () => element("div", `card ${kind}`));
}

function drawSeat(frame, seat) {
  const { hand, groups, known, worth, size, putDown } = frame.seats[seat];
  const isUp = sees(seat) || (at === last && game.turnsUp);
  const shown = isUp ? hand : known;
  const row = byId(`seat-${seat}`);
  row.classList.toggle("active", seat === frame.seat);
  row.querySelector(".score").textContent = (at === last ? game.scoresAfter : game.scoresBefore)[seat];
  row.querySelector(".held").textContent =
    `${size} card${size === 1 ? "" : "s"}${isUp && worth ? `, ${worth}` : ""}${putDown ? `; ${putDown} put down` : ""}`;
  const hasGrown = at && shown.length > frames[at - 1].seats[seat][isUp ? "hand" : "known"].length;
  const cards = faceUp(shown, hasGrown ? frame.moved : [], known);
  const melds = isUp ? groups.slice(0, -1).map((length) => element("div", "set", ...cards.splice(0, length))) : [];
  row.querySelector(".hand").replaceChildren(...melds, element("div", "loose", ...cards, ...blanks("back", size - shown.length)));
  if (game.beliefs.length) drawBeliefs(row.querySelector(".beliefs"), isUp ? "" : game.beliefs[at][viewer][seat]);
}

// The deck as 4 suits by 13 ranks, and then any jokers.
function drawBeliefs(grid, chances) {
  const heading = (text) => element("small", "", text);
  const cells = chances.split(",").flatMap((chance, place) => {
    const cell = element("span", chance ? "unseen" : "", chance);
    cell.style.setProperty("--chance", chance / 100);
    cell.classList.toggle("likely", chance >= 55);
    return place % 13 ? [cell] : [heading("♣♦♥♠★"[place / 13]), cell];
  });
  grid.replaceChildren(...(chances ? [..." ,A,2,3,4,5,6,7,8,9,10,J,Q,K".split(",").map(heading), ...cells] : []));
}

function writeLog() {
  byId("log").replaceChildren(...frames.map((frame, index) => {
    const line = element("button", "", element("small", "", frame.move), element("span", "", frame.caption()));
    const { loss, words } = frame.cost() ?? {};
    if (loss) line.append(Object.assign(element("b", "loss", `−${loss.toFixed(1)}`), { title: words }));
    line.tabIndex = -1;
    line.onclick = () => jump(index);
    return element("li", "", line);
  }));
}

// Only the current line is a stop for the Tab key, and the list scrolls to it without moving the page.
function followInLog() {
  const log = byId("log");
  const hasFocus = log.contains(document.activeElement);
  const before = log.querySelector("[aria-current]");
  before?.removeAttribute("aria-current");
  before?.setAttribute("tabindex", -1);
  const line = log.children[at].firstChild;
  line.setAttribute("aria-current", "step");
  line.tabIndex = 0;
  if (hasFocus) line.focus({ preventScroll: true });
  const above = line.offsetTop - line.offsetHeight;
  const below = line.offsetTop + 2 * line.offsetHeight - log.clientHeight;
  log.scrollTop = Math.min(Math.max(log.scrollTop, below), above);
}

function shape(tag, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

// A line for each seat through its own decisions, in the band of its intervals. A game's chance ends at its result.
function drawGraph() {
  const graph = byId("graph");
  const { width, height } = graph.getBoundingClientRect();
  const [left, margin] = [38, 8];
  const x = (move) => left + (width - left - margin) * (move - game.firstMove) / Math.max(last, 1);
  const y = (chance) => margin + (height - 2 * margin) * (1 - chance);
  const worst = Math.max(1, ...game.costs.map((cost) => cost.loss));
  const now = frames[at].move;
  const parts = [0, 0.5, 1].flatMap((chance) => [
    shape("line", { x1: left, x2: width - margin, y1: y(chance), y2: y(chance) }),
    shape("text", { x: left - 5, y: y(chance) + 4 }, `${100 * chance}%`),
  ]);
  parts.push(shape("line", { id: "cursor", x1: x(now), x2: x(now), y1: 0, y2: height }));
  game.labels.forEach((_, seat) => {
    const own = game.costs.filter((cost) => cost.seat === seat && sees(seat));
    const before = own.findLast((cost) => cost.move <= now);
    const latest = at === last && game.winners && before?.move !== now ? game.winners[seat] : before?.chance[0];
    byId("legend").children[seat].lastChild.textContent = latest === undefined ? "" : `: ${Math.round(100 * latest)}%`;
    if (!own.length) return;
    const points = (end) => own.map(({ move, chance }) => `${x(move)},${y(chance[end])}`);
    const ending = game.winners ? [`${x(frames[last].move)},${y(game.winners[seat])}`] : [];
    parts.push(shape("g", { class: `of-${seat}` },
      shape("polygon", { points: [...points(1), ...points(2).reverse()].join(" ") }),
      shape("polyline", { points: [...points(0), ...ending].join(" ") }),
      ...own.filter(({ loss }) => loss).map(({ move, chance, loss, words }) =>
        shape("circle", { cx: x(move), cy: y(chance[0]), r: 2.5 + 5 * Math.sqrt(loss / worst) }, shape("title", {}, words)))));
  });
  graph.replaceChildren(...parts);
  graph.onclick = (event) =>
    jump(Math.round(last * (event.clientX - graph.getBoundingClientRect().left - left) / (width - left - margin)));
}

// A pile too long for one line shows its newest cards, and a button that spreads out the older ones.
function foldPile() {
  const [older, cards] = [byId("older"), [...byId("pile").children]];
  const fitting = () => cards.filter((card) => card.offsetTop === cards[0].offsetTop).length;
  older.hidden = true;
  older.hidden = fitting() === cards.length;
  const folded = older.getAttribute("aria-expanded") === "true" ? [] : cards.slice(0, cards.length - fitting());
  for (const card of folded) card.hidden = true;
  older.textContent = folded.length ? `+${folded.length} older` : "Fold";
}

function draw() {
  const frame = frames[at];
  const up = (cardsOf) => faceUp(cardsOf(frame), movedTo(cardsOf));
  byId("slider").value = at;
  byId("counter").textContent = `Move ${frame.move} of ${frames[last].move} · ${frame.turn ? `turn ${frame.turn}` : "the deal"}`;
  byId("caption").textContent = frame.caption();
  byId("result").hidden = at < last;
  byId("stock-size").textContent = frame.stock;
  byId("stock").replaceChildren(...blanks("back", Math.min(frame.stock, 1)));
  byId("pile-size").textContent = frame.pile.length;
  byId("pile").replaceChildren(...up((each) => each.pile));
  foldPile();
  byId("melds").replaceChildren(...game.owners.slice(0, frame.melds.length).map((owner, number) =>
    element("div", `meld of-${owner}`,
      element("small", "", `Meld ${number}, by ${game.labels[owner]}`),
      element("div", "cards fanned", ...up((each) => each.melds[number])))));
  frame.seats.forEach((_, seat) => drawSeat(frame, seat));
  // Not `disabled`: a disabled button that has the focus swallows the arrow keys.
  for (const id of ["first", "back"]) byId(id).setAttribute("aria-disabled", at === 0);
  for (const id of ["next", "last"]) byId(id).setAttribute("aria-disabled", at === last);
  for (const button of byId("viewers").children) {
    button.setAttribute("aria-pressed", button.dataset.viewer === String(viewer ?? "all"));
  }
  if (game.costs.length) {
    drawGraph();
    byId("verdict").textContent = frame.cost()?.words ?? "";
    byId("verdict").classList.toggle("loss", frame.cost()?.loss > 0);
  }
  // A part that has needed another line keeps it, so that the table does not jump up and down.
  for (const part of document.querySelectorAll("#status, .seat")) part.style.minHeight = `${part.offsetHeight}px`;
  followInLog();
}

function show(index) {
  at = Math.max(0, Math.min(last, index));
  if (at === last) setPlaying(false);
  draw();
  try {
    history.replaceState(null, "", `#move=${frames[at].move}${viewer === game.viewer ? "" : `&seat=${viewer ?? "all"}`}`);
  } catch {
    // A notebook's frame has no address of its own, and Safari limits how often one may change.
  }
}

function look(seat, index) {
  viewer = seat;
  writeLog();
  show(index);
}

// An address such as game.html#move=37&seat=1. What it leaves out is as the page was saved.
function followAddress() {
  const asked = new URLSearchParams(location.hash.slice(1));
  const number = (name) => (/^\d+$/.test(asked.get(name)) ? Number(asked.get(name)) : null);
  const seat = asked.get("seat") === "all" ? null : game.labels[number("seat")] === undefined ? game.viewer : number("seat");
  setPlaying(false);
  look(game.only ?? seat, (number("move") ?? game.opensAt) - game.firstMove);
}

function jump(index) {
  setPlaying(false);
  show(index);
}

function setPlaying(playing) {
  clearInterval(timer);
  timer = playing ? setInterval(() => show(at + 1), PLAY_MILLISECONDS) : null;
  byId("play").classList.toggle("playing", playing);
  byId("play").ariaLabel = playing ? "Pause" : "Play";
  byId("play").title = `${byId("play").ariaLabel} (P)`;
}

const actions = {
  first: () => jump(0),
  back: () => jump(at - 1),
  next: () => jump(at + 1),
  last: () => jump(last),
  play: () => {
    if (at === last) show(0);
    setPlaying(timer === null);
  },
};
const keys = { Home: "first", ArrowLeft: "back", ArrowRight: "next", End: "last", p: "play", P: "play" };
const logKeys = { ArrowUp: "back", ArrowDown: "next" };

for (const [id, action] of Object.entries(actions)) byId(id).onclick = action;
for (const button of byId("viewers").children) {
  button.onclick = () => look(button.dataset.viewer === "all" ? null : Number(button.dataset.viewer), at);
}
document.onkeydown = (event) => {
  const action = keys[event.key] ?? (byId("log").contains(event.target) && logKeys[event.key]);
  if (!action || event.altKey || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  actions[action]();
};
Object.assign(byId("slider"), { min: 0, max: last, oninput: (event) => jump(event.target.valueAsNumber) });
window.onhashchange = followAddress;
window.onresize = () => {
  for (const part of document.querySelectorAll("#status, .seat")) part.style.minHeight = "";
  draw();
};
byId("older").onclick = () => {
  byId("older").setAttribute("aria-expanded", byId("older").getAttribute("aria-expanded") === "false");
  draw();
};
followAddress();

// In a notebook, fit the frame to the page. At one width it only grows, so the cells below hold still.
if (window.frameElement) {
  let width = 0;
  let height = 0;
  new ResizeObserver(() => requestAnimationFrame(() => {
    if (window.innerWidth !== width) [width, height] = [window.innerWidth, 0];
    height = Math.max(height, Math.ceil(document.body.getBoundingClientRect().height));
    if (height) window.frameElement.style.height = `${height}px`;
  })).observe(document.body);
}

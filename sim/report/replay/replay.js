// Draws the states that Python worked out. It knows no rule of the game.
"use strict";

const game = JSON.parse(document.getElementById("game").textContent);
const byId = (id) => document.getElementById(id);
const last = game.frames.length - 1;
const LOG_LENGTH = 40;
const PLAY_MILLISECONDS = 700;
let at = 0;
let viewer = game.viewer; // a seat, or null for all hands
let timer = null;

// A frame names each text by its place in `game.texts`, since most repeat from move to move.
function frameAt(index) {
  const [turn, seat, stock, caption, publicCaption, moved, pile, melds, seats] = game.frames[index];
  const cards = (place) => game.texts[place].split(" ").filter(Boolean);
  return {
    move: game.firstMove + index, turn, seat, stock,
    caption: game.texts[sees(seat) ? caption : publicCaption],
    moved: cards(moved),
    pile: cards(pile),
    melds: melds.map(cards),
    seats: seats.map(([hand, known, points]) => ({ hand: cards(hand), known: cards(known), points })),
  };
}

function sees(seat) {
  return viewer === null || viewer === seat;
}

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  node.className = className;
  node.append(...children);
  return node;
}

function faceUp(text, frame, known = []) {
  const [rank, suit, kind] = game.faces[text];
  const card = element("div", `card ${kind}`, element("span", "", rank), element("span", "", suit));
  card.dataset.card = card.title = text;
  card.classList.toggle("moved", frame.moved.includes(text));
  if (known.includes(text)) {
    card.classList.add("known");
    card.title += ": taken from the discard pile, so everyone knows it";
  }
  return card;
}

function faceDown(count) {
  return Array.from({ length: count }, () => element("div", "card back"));
}

function drawSeat(frame, seat) {
  const { hand, known, points } = frame.seats[seat];
  const shown = sees(seat) ? hand : known;
  const row = byId(`seat-${seat}`);
  row.classList.toggle("active", seat === frame.seat);
  row.querySelector(".score").textContent = (at === last ? game.scoresAfter : game.scoresBefore)[seat];
  const count = (n, noun) => `${n} ${noun}${n === 1 ? "" : "s"}`;
  row.querySelector(".held").textContent =
    count(hand.length, "card") + (sees(seat) ? `, ${count(points, "point")}` : "");
  row.querySelector(".hand").replaceChildren(
    ...shown.map((text) => faceUp(text, frame, known)), ...faceDown(hand.length - shown.length));
}

function drawLog() {
  const lines = [];
  for (let index = Math.max(0, at - LOG_LENGTH); index <= at; index++) {
    const { move, caption } = frameAt(index);
    const line = element("li", "", element("small", "", move), element("span", "", caption));
    line.onclick = () => jump(index);
    lines.push(line);
  }
  byId("log").replaceChildren(...lines);
}

function draw() {
  const frame = frameAt(at);
  const up = (texts) => texts.map((text) => faceUp(text, frame));
  byId("slider").value = frame.move;
  byId("counter").textContent = `Move ${frame.move} of ${game.firstMove + last} · turn ${frame.turn}`;
  byId("caption").textContent = frame.caption;
  byId("result").hidden = at < last;
  byId("stock-size").textContent = frame.stock;
  byId("stock").replaceChildren(...faceDown(Math.min(frame.stock, 1)));
  byId("pile-size").textContent = frame.pile.length;
  byId("pile").replaceChildren(...up(frame.pile));
  byId("melds").replaceChildren(...frame.melds.map((meld, number) =>
    element("div", "meld", element("small", "", number), element("div", "cards fanned", ...up(meld)))));
  frame.seats.forEach((_, seat) => drawSeat(frame, seat));
  // Not `disabled`: a disabled button that has the focus swallows the arrow keys.
  for (const id of ["first", "back"]) byId(id).setAttribute("aria-disabled", at === 0);
  for (const id of ["next", "last"]) byId(id).setAttribute("aria-disabled", at === last);
  for (const button of byId("viewers").children) {
    button.setAttribute("aria-pressed", button.dataset.viewer === String(viewer ?? "all"));
  }
  drawLog();
}

function show(index) {
  at = Math.max(0, Math.min(last, index));
  if (at === last) setPlaying(false);
  draw();
}

function jump(index) {
  setPlaying(false);
  show(index);
}

function setPlaying(playing) {
  clearInterval(timer);
  timer = playing ? setInterval(() => show(at + 1), PLAY_MILLISECONDS) : null;
  byId("play").setAttribute("aria-pressed", playing);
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

for (const [id, action] of Object.entries(actions)) byId(id).onclick = action;
for (const button of byId("viewers").children) {
  button.onclick = () => {
    viewer = button.dataset.viewer === "all" ? null : Number(button.dataset.viewer);
    draw();
  };
}
document.onkeydown = (event) => {
  if (!(event.key in keys) || event.altKey || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  actions[keys[event.key]]();
};
Object.assign(byId("slider"), {
  min: game.firstMove,
  max: game.firstMove + last,
  oninput: (event) => jump(event.target.valueAsNumber - game.firstMove),
});
jump(0);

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

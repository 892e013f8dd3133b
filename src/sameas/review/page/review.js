// The state of the window, and its commands. No decision is made or undone unseen.
"use strict";
const KEYS = { m: "match", n: "non-match", u: "unsure" };
const USUAL_REASONS = ["Birth date differs", "Another name", "Country differs", "Identity document checked"];
const DWELL = 500; // ms for which a case is on the screen before it takes a decision: the usual limit of a double click
const WORD_GAP = 1500; // ms within which a letter that is no command shows that the key before it began a word
const reason = $("#reason"), reviewer = $("#reviewer"), query = $("#query"), main = $("main");

// What a reload keeps. A copied tab starts with the same storage, so the window's name is taken out while in use.
// Another link at this address is another review, whose decisions this window did not make.
const stored = JSON.parse(sessionStorage.getItem("review"));
const kept = stored?.link === location.search ? stored : { link: location.search, window: crypto.randomUUID(), made: [], reasons: USUAL_REASONS };
sessionStorage.removeItem("review");
reviewer.value = kept.reviewer ?? reviewer.value;
addEventListener("pagehide", () => sessionStorage.setItem("review", JSON.stringify({ ...kept, reviewer: reviewer.value })));

let queue = kept.queue ?? "review", shown = {}, listing = { state: "decided", filter: "", page: 0 }, picked = [[], []], cursor = -1;
let busy = false, clearing = false, typing = false, undone = false, dwelling, searchAgain = false;
let askedAt = -Infinity; // when a key last asked for a reason
let last = { at: -Infinity }; // the last key that gave a command, and a promise of the way to `revert` that

function say(text, error = false) {
  Object.assign($("#message"), { textContent: text, className: error ? "error" : "" });
}

// One request at a time: a key that comes before the next pair shows would decide a pair that no one has seen.
async function ask(path, values, done = () => say("")) {
  if (busy) return null;
  busy = true;
  document.body.ariaBusy = true;
  try {
    const response = await fetch(path + location.search, {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify({ queue, window: kept.window, reviewer: reviewer.value, mark: kept.mark, ...listing, ...values }),
    }).catch(() => null);
    const answer = await response?.json().catch(() => null);
    if (response?.ok && answer) {
      undone = false;
      done(answer);
      draw(answer);
      return answer;
    }
    const fault = response ? `the server failed, with status ${response.status}.` : "the server does not answer. Start sameas review again, and open its new link.";
    say(`Not done: ${answer?.error ?? fault}`, true);
    return null;
  } finally {
    busy = document.body.ariaBusy = false;
    if (searchAgain) search();
  }
}

function go(name, values) {
  if (busy) return null;
  queue = kept.queue = name;
  return ask(["overview", "search"].includes(queue) ? queue : "next", { query: query.value, ...values });
}

function search() {
  searchAgain = busy;
  if (alerts) relist({ state: "all", filter: query.value, page: 0 });
  else go("search");
}

function relist(changes) {
  listing = { ...listing, ...changes };
  go("overview");
}

const openCase = (number) => ask("show", { case: number });
const openRecords = (ids, side) => ask("records", { ids, right: side === 1 }, () => { picked = [[], []]; say(""); });
const casesShown = () => shown.cluster?.doubts ?? [shown.case.number];
const inQueue = () => !["overview", "search"].includes(queue);

function pick(id, side) {
  const rest = picked[side].filter((other) => other !== id);
  picked[side] = rest.length < picked[side].length ? rest : job === "link" ? [id] : [...rest, id];
  redraw();
}

function regroup(groupOf) {
  shown.cluster.rows.forEach((one, at) => { one.group = groupOf(one, at) ?? one.group; });
  redraw();
}

function refit() {
  say("Refitting. This takes as long as the run did.");
  ask("refit");
}

function seen() {
  if (!main.dataset.ready) say("Too soon: this had only just appeared, so nothing was done.", true);
  return main.dataset.ready;
}

// For an alert, a digit stands for one of the usual reasons.
const givenReason = (text = reason.value.trim()) => (alerts && /^\d$/.test(text) ? kept.reasons[text - 1] ?? "" : text);

function decide(decision) {
  const { case: pair, cluster } = shown, text = givenReason();
  if (!(pair || (cluster?.rows.length > 1 && decision !== "non-match")) || !seen()) return null;
  if (alerts && decision === "non-match" && !text) return askReason(true);
  const known = Math.max(0, ...(pair ?? cluster).decisions.map((one) => one.number));
  const groups = cluster ? [...Map.groupBy(cluster.rows, (one) => one.group).values()].map((own) => own.map((one) => one.id)) : [];
  const what = pair ? `${pair.ids.join(" and ")}, ${word(decision)}`
    : `${counted(cluster.rows.length, "record")}, ${decision === "unsure" ? "unsure" : `in ${counted(groups.length, "group")}`}`;
  if (alerts && decision === "non-match" && !kept.reasons.includes(text)) kept.reasons = [...kept.reasons.slice(0, 8), text];
  return save({ case: pair?.number, cases: casesShown(), groups, decision, reason: text, known }, what);
}

async function save(values, what) {
  const answer = await ask("decide", values, ({ number, awaits_second }) => {
    if (awaits_second) what = what.replace(/cleared$/, PROPOSED);
    kept.made.push({ number, values, what });
    say(`Saved: ${what}.`);
  });
  return answer && takeBack;
}

async function takeBack() {
  const { number, values, what } = kept.made.at(-1);
  const answer = await ask("undo", { number }, () => {
    kept.made.pop();
    undone = true;
    say(`Taken back: ${what}.`);
  });
  return answer && (() => save(values, what));
}

function undo() {
  if (!kept.made.length) return say("Nothing to undo in this window. To change an older decision, open it under Decisions.");
  return (!undone || seen()) && takeBack();
}

async function skip() {
  const { case: pair, cluster } = shown;
  if (!(pair || cluster) || !inQueue()) return null;
  const answer = await ask("skip", { cases: casesShown() }, () => say("Skipped."));
  return answer && (() => (pair ? openCase(pair.number) : openRecords(cluster.ids)));
}

function askReason(toClear) {
  clearing = toClear;
  askedAt = window.event?.type === "keydown" ? window.event.timeStamp : -Infinity;
  const offer = (text, at) => button("button", [element("kbd", `${at + 1}`), text], () => takeReason(text));
  $("#reasons").replaceChildren(...kept.reasons.map(offer));
  $("#reasons").hidden = !alerts;
  if (clearing) say("Why is it cleared? Type a reason, or the number of one below, and press Enter. Esc goes back.");
  reason.focus();
}

function takeReason(text) {
  reason.value = text;
  if (clearing) decide("non-match");
  else leaveField();
}

function leaveField() {
  clearing = typing = false;
  $("#reasons").hidden = true;
  document.activeElement.blur();
}

// Words that are typed outside a box go into one. If their first letter gave a command, that is reverted.
async function type(letter, begun) {
  const box = shown.case || shown.cluster || begun ? reason : query, { text, revert } = begun ? last : {};
  last = { at: -Infinity };
  typing = true;
  box.value += (text ?? "") + letter;
  box.focus();
  if (box === query) return search();
  if (await (await revert)?.()) say("That looked like typing, so its first letter did nothing. The words are in the reason box.", true);
}

function redraw() {
  const { case: one, cluster: rows, listed, refitted: changes } = shown;
  const view = one ? pair(one) : rows ? cluster(rows) : listed ? overview(shown) : shown.found ? found(shown, query.value)
    : changes ? refitted(changes) : finished(shown);
  main.replaceChildren(element("div", view));
}

function draw(answer) {
  if (kept.mark !== answer.mark) Object.assign(kept, { mark: answer.mark, made: [] });
  shown = answer;
  cursor = -1;
  for (const tab of document.querySelectorAll("[data-queue]")) {
    const progress = answer.progress[tab.dataset.queue];
    tab.ariaCurrent = tab.dataset.queue === queue;
    if (!progress) continue;
    tab.hidden = false;
    tab.querySelector("small").textContent = progress.map(count).join(" of ");
    Object.assign(tab.querySelector("progress"), { max: progress[1] || 1, value: progress[0] });
  }
  $("#disputed").textContent = ["disputed", "unsure", "proposed"].filter((name) => answer[name]).map((name) => `${count(answer[name])} ${name}`).join(", ");
  const open = answer.case || answer.cluster?.rows.length > 1;
  for (const [key, on] of Object.entries({ m: open, n: answer.case, u: open, s: open && inQueue() })) $(`[data-key=${key}]`).disabled = !on;
  $("[data-key=m] span").textContent = answer.cluster ? "Save the groups" : alerts ? "Confirm" : "Match";
  redraw();
  main.dataset.case = answer.case?.number ?? "";
  delete main.dataset.ready;
  clearTimeout(dwelling);
  dwelling = setTimeout(() => { main.dataset.ready = true; }, DWELL);
  scrollTo(0, 0);
  if (typing) return;
  reason.value = "";
  if (![reviewer, query].includes(document.activeElement)) leaveField();
}

const COMMANDS = {
  ...Object.fromEntries(Object.entries(KEYS).map(([key, decision]) => [key, () => decide(decision)])),
  z: undo, s: skip, r: () => askReason(false), "/": () => query.select(),
};

function press({ key: text, repeat, timeStamp: at }) {
  const key = text.toLowerCase(), command = Object.hasOwn(COMMANDS, key), gap = at - last.at;
  if (shown.cluster && ["ArrowDown", "ArrowUp"].includes(text)) {
    cursor = Math.max(0, Math.min(shown.cluster.rows.length - 1, cursor + (text === "ArrowDown" ? 1 : -1)));
    redraw();
    $(".cursor").scrollIntoView({ block: "center" });
  } else if (shown.cluster && /^[1-9]$/.test(key)) {
    const highest = Math.max(...shown.cluster.rows.map((one) => one.group));
    regroup((_, row) => (row === cursor ? Math.min(+key, highest + 1) : null));
  } else if (command && (gap > DWELL || key === last.key || key === "z")) {
    const revert = !repeat && !busy && COMMANDS[key]();
    if (revert || gap > DWELL) last = { key, text, at, revert };
  } else if (command || /^\p{L}$/u.test(key)) type(text, gap < WORD_GAP);
  else return false;
  return true;
}

addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  if (!target.matches?.("input:not([type=checkbox]), select")) {
    if (press(event)) event.preventDefault();
  } else if (clearing && target === reason && !reason.value && /^\p{L}$/u.test(key) && event.timeStamp - askedAt < DWELL) {
    clearing = false; // the N began a word
    reason.value = "n";
    say("That looked like typing, so its first letter did nothing. The words are in the reason box.", true);
  } else if (key === "Enter" && target === reason) {
    last = { at: -Infinity }; // the next key is a command, however soon it comes
    takeReason(givenReason());
  } else if (key === "Enter" || key === "Escape") {
    if (clearing) say("");
    if (key === "Escape" && target === reason) reason.value = "";
    leaveField();
  }
});
query.oninput = search;
for (const box of [reason, query]) box.onblur = () => { typing = false; };
for (const one of document.querySelectorAll("[data-key]")) one.onclick = ({ detail }) => { one.blur(); if (detail < 2) COMMANDS[one.dataset.key](); };
for (const tab of document.querySelectorAll("[data-queue]")) tab.onclick = () => go(tab.dataset.queue);
go(queue);

// Text reaches the page through `element` alone, as text nodes. The page's policy forbids every way of parsing markup.
const $ = (selector) => document.querySelector(selector);
const { job, left, right } = document.body.dataset;
const alerts = job === "screen";
const KEYS = { m: "match", n: "non-match", u: "unsure" };
const WORDS = alerts ? { match: "confirmed", "non-match": "cleared" } : {};
const USUAL_REASONS = ["Birth date differs", "Another name", "Country differs", "Identity document checked"];
const FULL_BAR = 20; // bits
const MOST_TERMS = 5; // of a field, before they are folded into their sum
const reason = $("#reason"), reviewer = $("#reviewer");

// What a reload keeps. A copied tab starts with the same storage, so the window's name is taken out while in use.
const kept = JSON.parse(sessionStorage.getItem("review")) ?? { window: crypto.randomUUID(), made: [], reasons: USUAL_REASONS };
sessionStorage.removeItem("review");
reviewer.value = kept.reviewer ?? reviewer.value;
addEventListener("pagehide", () => sessionStorage.setItem("review", JSON.stringify({ ...kept, reviewer: reviewer.value })));

let queue = kept.queue ?? "review", shown = null, busy = false, clearing = false;

function element(name, ...children) {
  const [tag, ...classes] = name.split(".");
  const made = document.createElement(tag);
  made.classList.add(...classes);
  made.append(...children.flat(Infinity).filter((child) => child || child === ""));
  return made;
}

function button(name, label, action) {
  return Object.assign(element(name, label), { onclick: action });
}

const count = (number) => Math.round(number).toLocaleString("en");
const bits = (number) => `${number <= -0.05 ? "−" : "+"}${Math.abs(number).toFixed(1)}`;
const chance = (p) => (p > 0.999 ? "over 99.9%" : p < 0.001 ? "under 0.1%" : `${(100 * p).toFixed(1)}%`);
const word = (decision) => WORDS[decision] ?? decision;
const when = (time) => new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
const marked = (pieces) => element("bdi", pieces.map(([text, differs]) => (differs ? element("mark", text) : text)));
const wide = (cell) => Object.assign(cell, { colSpan: 2 });
const row = (cell, ...values) => element("tr", values.map((value) => element(cell, value)));

function say(text, error = false) {
  Object.assign($("#message"), { textContent: text, className: error ? "error" : "" });
}

// One request at a time: a key that comes before the next pair shows would decide a pair that no one has seen.
async function ask(path, values, done = () => say("")) {
  if (busy) return;
  busy = true;
  try {
    const response = await fetch(path + location.search, {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify({ queue, window: kept.window, reviewer: reviewer.value, held_too: false, ...values }),
    }).catch(() => null);
    const answer = await response?.json().catch(() => null);
    if (!response?.ok || !answer) {
      say(`Not done: ${answer?.error ?? "the server does not answer. Start sameas review again, and open its new link."}`, true);
    } else {
      done(answer);
      draw(answer);
    }
  } finally {
    busy = false;
  }
}

function go(name, values) {
  if (busy) return;
  queue = kept.queue = name;
  ask(queue === "overview" ? "overview" : "next", values);
}

const open = (number) => ask("show", { case: number });

function decide(decision) {
  if (!shown) return;
  const text = reason.value.trim(), { ids, number, decisions } = shown;
  if (alerts && decision === "non-match" && !text) return askReason();
  const known = Math.max(0, ...decisions.map((one) => one.number));
  ask("decide", { case: number, decision, reason: text, known }, (answer) => {
    kept.made.push(answer.number);
    if (decision === "non-match" && text && !kept.reasons.includes(text)) kept.reasons = [...kept.reasons.slice(0, 8), text];
    say(`Saved: ${ids.join(" and ")}, ${word(decision)}.`);
  });
}

function undo() {
  if (!kept.made.length) return say("Nothing to undo in this window. To change an older decision, open it under Decisions.");
  ask("undo", { number: kept.made.at(-1) }, () => {
    kept.made.pop();
    say("Your decision on this pair is taken back.");
  });
}

function askReason() {
  clearing = true;
  const offer = (text, at) => button("button", [element("kbd", `${at + 1}`), text], () => clearWith(text));
  $("#reasons").replaceChildren(...kept.reasons.map(offer));
  $("#reasons").hidden = false;
  say("Why is it cleared? Type a reason, or the number of one below, and press Enter. Esc goes back.");
  reason.focus();
}

function clearWith(text) {
  reason.value = text;
  decide("non-match");
}

function leaveField() {
  clearing = false;
  $("#reasons").hidden = true;
  document.activeElement.blur();
}

function term(name, level, weight) {
  const bar = element("i");
  bar.style.width = `${Math.min(100, (100 * Math.abs(weight)) / FULL_BAR)}%`;
  const label = element("span", name && element("span.soft", `${name} `), level);
  return element(weight <= -0.05 ? "div.term.against" : "div.term", label, weight !== null && [element("b", bits(weight)), bar]);
}

function line({ name, compared, values, terms }) {
  const telling = terms.filter(([, , weight], at) => !at || weight === null || Math.abs(weight) >= 0.05);
  let reasons = telling.map(([part, level, weight]) => term(part !== name && part.replace(`${name}: `, ""), level, weight));
  if (reasons.length > MOST_TERMS && terms[0][2] !== null) {
    const sum = terms.reduce((total, [, , weight]) => total + weight, 0);
    reasons = element("details", element("summary", term("", element("span.link", `${reasons.length} measures`), sum)), reasons);
  }
  return element(
    compared ? "tr" : "tr.aside",
    element("th", name.replaceAll("_", " ")),
    values.map((pieces) => element("td.value", marked(pieces))),
    element("td", compared ? reasons : element("small", "not compared")),
  );
}

function other({ id, values, case: number, probability, verdict }) {
  const name = number === undefined ? element("b", id) : button("button.link", id, () => open(number));
  const facts = [probability != null && ` ${chance(probability)}`, verdict && `, decided: ${word(verdict)}`];
  return element("div.other", element("div", name, element("span.soft", facts)), values.map(marked));
}

function members({ cluster, cluster_size }) {
  const more = cluster_size - cluster.length;
  return [...cluster.map(other), ...(more ? [element("p.soft", `and ${count(more)} more`)] : [])];
}

function context(title, lists, hint) {
  if (!lists.some((list) => list.length)) return null;
  const cells = lists.map((list) => element("td", list));
  return element("tr.context", element("th", title), cells.length > 1 ? cells : wide(cells[0]), element("td.soft", hint));
}

function pair({ ids, lines, run, decisions, changed, sides }) {
  const figures = !run ? "A random sample. The run's answer is hidden, so that it cannot sway yours."
    : run.similarity !== null ? `Similarity ${run.similarity.toFixed(3)}`
    : run.weight === null ? `The run says: ${run.decision}`
    : `${run.probability === null ? "Set aside" : `Probability ${chance(run.probability)}`} · weight ${bits(run.weight)} bits`;
  const heads = [left, right].map((title, side) => [element("b", element("bdi", ids[side])), ` · ${title}`]);
  const together = sides[0].cluster.length && sides[0].cluster[0].id === sides[1].cluster[0]?.id;
  const steps = run?.steps.filter(([, weight]) => Math.abs(weight) >= 0.05) ?? [];
  return [
    element("h2", alerts ? "Is this customer the listed party?" : "Are these the same?", element("small", figures)),
    changed && element("p.note", "This pair was decided before, but a record has changed since."),
    decisions.length && element("div.note",
      decisions.map((one) => element("div", element("b", `${one.reviewer}: ${word(one.decision)}`), `, ${when(one.time)}`, one.reason && `. ${one.reason}`)),
      element("small", "A new decision here overrules what is above.")),
    element("table.pair",
      element("thead", row("th", "", ...heads, run ? "Evidence, in bits" : "")),
      element("tbody",
        lines.filter((one) => one.compared).map(line),
        lines.filter((one) => !one.compared).map(line),
        together
          ? context("cluster", [members(sides[0])], "The run has both in one cluster, with these.")
          : context("cluster", sides.map(members), "The rest of each record's cluster."),
        context(alerts ? "other alerts" : "rivals", sides.map((side) => side.rivals.map(other)), "Other candidates for the record across, marked where they differ from it."),
        steps.length && element("tr.context", element("th", "odds"), wide(element("td.soft", run.remarks.join(" "))),
          element("td", steps.map(([name, weight]) => term(name, "", weight)))))),
  ];
}

function finished({ progress }) {
  const [done, size] = progress[queue], held = size - done;
  const samples = queue === "review" && progress.samples && progress.samples[0] < progress.samples[1];
  return element("div.done",
    element("h2", held ? `The last ${held === 1 ? "pair is" : `${count(held)} pairs are`} open in another window` : size ? `All ${count(size)} are decided` : "Nothing needs review"),
    element("p.soft", alerts ? "Cleared alerts stay cleared from the next screening on." : "Run sameas finalise on the folder for the final links."),
    held && button("button", "Show here too", () => go(queue, { held_too: true })),
    samples && button("button", "Measure the error rates on samples", () => go("samples")),
    button("button", "See the decisions", () => go("overview")));
}

function overview({ rates, strata, decisions, decided }) {
  const band = (one) => row("td", one.stratum, ...[one.size, one.judged, one.matches, one.unsure].map(count),
    one.judged ? `${count(one.true[0])} (${count(one.true[1])} to ${count(one.true[2])})` : "");
  const decision = (one) => row("td",
    button("button.link", `${one.left_id} and ${one.right_id}`, () => open(one.case)), one.left, one.right,
    one.disputed ? element("span.disputed", "disputed") : element(`span.${one.decision}`, word(one.decision)),
    one.disputed ? "" : one.reviewer, when(one.time), one.reason.replace(/^disputed\. /, ""));
  const table = (heads, rows) => element("table", element("thead", row("th", ...heads)), element("tbody", rows));
  return [
    rates.length && [
      element("h2", "Measured error rates"),
      rates.map((text, at) => element(at < 2 ? "p" : "p.soft", text)),
      table(["The run's answer and probability", "Pairs", "Judged", "Matches", "Unsure", "True matches (95% interval)"], strata.map(band)),
    ],
    element("h2", "Decisions", element("small", `${count(decisions.length)} of ${count(decided)} shown`, ". Disputed and unsure ones come first. Open one to decide it anew.")),
    decided && table(["Pair", left, right, "Decision", "Reviewer", "Time", "Reason"], decisions.map(decision)),
  ];
}

function draw(answer) {
  shown = answer.case ?? null;
  for (const tab of document.querySelectorAll("[data-queue]")) {
    const progress = answer.progress[tab.dataset.queue];
    tab.ariaCurrent = tab.dataset.queue === queue;
    if (!progress) continue;
    tab.hidden = false;
    tab.querySelector("small").textContent = progress.map(count).join(" of ");
    Object.assign(tab.querySelector("progress"), { max: progress[1] || 1, value: progress[0] });
  }
  $("#disputed").textContent = answer.disputed ? `${count(answer.disputed)} disputed` : "";
  for (const key in KEYS) $(`[data-key=${key}]`).disabled = !shown;
  const main = $("main");
  main.replaceChildren(element("div", shown ? pair(shown) : answer.decisions ? overview(answer) : finished(answer)));
  main.dataset.case = shown?.number ?? "";
  main.scrollTop = 0;
  reason.value = "";
  if (document.activeElement !== reviewer) leaveField();
}

function press(key) {
  if (Object.hasOwn(KEYS, key)) decide(KEYS[key]);
  else if (key === "z") undo();
  else if (key === "r") reason.focus();
  else return false;
  return true;
}

addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  if (!(event.target instanceof HTMLInputElement)) {
    if (!event.repeat && press(event.key.toLowerCase())) event.preventDefault();
  } else if (event.key === "Enter" && clearing && event.target === reason) {
    clearWith((/^\d$/.test(reason.value) ? kept.reasons[reason.value - 1] : reason.value) ?? "");
  } else if (event.key === "Enter" || event.key === "Escape") {
    if (clearing) say("");
    if (event.key === "Escape" && event.target === reason) reason.value = "";
    leaveField();
  }
});
for (const one of document.querySelectorAll("[data-key]")) one.onclick = () => press(one.dataset.key);
for (const tab of document.querySelectorAll("[data-queue]")) tab.onclick = () => go(tab.dataset.queue);
go(queue);

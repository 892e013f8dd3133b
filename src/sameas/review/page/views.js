// How each answer of the server is drawn. The commands that its buttons give are in review.js.
// Text reaches the page through `element` alone, as text nodes. The page's policy forbids every way of parsing markup.
"use strict";
const $ = (selector) => document.querySelector(selector);
const { job, left, right } = document.body.dataset;
const alerts = job === "screen";
const WORDS = alerts ? { match: "confirmed", "non-match": "cleared" } : {};
const PROPOSED = "clearance proposed"; // under four eyes
const FULL_BAR = 20; // bits
const MOST_TERMS = 5; // of a field, before they are folded into their sum
const MOST_DECISIONS = 4; // of a cluster, before they are folded
const COLOURS = 6; // of groups, as review.css has them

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
const table = (name, heads, rows) => element(name, element("thead", row("th", ...heads)), element("tbody", rows));
const counted = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
const labelled = ([label, pieces]) => element("div.cell", label && element("small", element("bdi", label)), marked(pieces));
const clipped = (text) => element("div.clipped", element("bdi", text));

function choice(options, value, action) {
  const made = element("select", options.map(([own, label]) => Object.assign(element("option", label), { value: own })));
  return Object.assign(made, { value, onchange: () => { made.blur(); action(made.value); } });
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
    values.map((cells) => element("td.value", cells.map(labelled))),
    element("td.evidence", compared ? reasons : element("small", "not compared")),
  );
}

function other({ id, values, case: number, probability, verdict }) {
  const name = number === undefined ? element("b", id) : button("button.link", id, () => openCase(number));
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
  return element("tr.context", element("th", title), cells.length > 1 ? cells : wide(cells[0]), element("td.soft.evidence", hint));
}

function pair({ ids, lines, run, decisions, changed, sides }) {
  const figures = !run ? "One of the random samples. The run's answer is hidden, so that it cannot sway yours."
    : run.similarity !== null ? `Similarity ${run.similarity.toFixed(3)}`
    : run.weight === null ? `The run says: ${run.decision}`
    : `${run.probability === null ? "Set aside" : `Probability ${chance(run.probability)}`} · weight ${bits(run.weight)} bits`;
  const heads = [left, right].map((title, side) => [element("b", element("bdi", ids[side])), ` · ${title}`]);
  const together = sides[0].cluster.length && sides[0].cluster[0].id === sides[1].cluster[0]?.id;
  const steps = run?.steps.filter(([, weight]) => Math.abs(weight) >= 0.05) ?? [];
  return [
    element("h2", alerts ? "Is this customer the listed party?" : "Are these the same?", element("small", figures)),
    run?.below && element("p.note", `This pair is below the review cut-off of ${chance(run.below)}. It is here because by itself it would be a match, and only a rival or its cluster speaks against it.`),
    changed && element("p.note", "This pair was decided before, but a record has changed since."),
    earlier(decisions, false),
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
          element("td.evidence", steps.map(([name, weight]) => term(name, "", weight)))))),
    job === "dedupe" && run && element("p.buttons", button("button", "See their clusters as one table", () => openRecords(ids))),
  ];
}

function earlier(decisions, named) {
  const one = ({ left_id, right_id, reviewer, decision, time, reason }) => element("div",
    named && [element("bdi", left_id), " and ", element("bdi", right_id), ": "],
    element("b", element("bdi", reviewer), `: ${word(decision)}`), `, ${when(time)}`, reason && [". ", element("bdi", reason)]);
  const lines = decisions.map(one);
  return lines.length && element("div.note",
    lines.length > MOST_DECISIONS ? element("details", element("summary", element("span.link", `${lines.length} earlier decisions`)), lines) : lines,
    element("small", decisions.some((one) => one.decision === PROPOSED) && "A clearance takes effect when a second reviewer agrees. ",
      "A different decision here overrules what is above."));
}

function cluster({ columns, rows, hidden, doubts, decisions, nearby }) {
  const groups = Array.from({ length: Math.max(...rows.map((one) => one.group)) + 1 }, (_, at) => [at + 1, `${at + 1}`]);
  const link = (one) => one && button(doubts.includes(one.case) ? "button.link.disputed" : "button.link", chance(one.probability), () => openCase(one.case));
  const cells = (one, first) => row("td", first, element("b", element("bdi", one.id)), link(one.link), ...one.values.map(marked));
  const member = (one, at) => {
    const group = Object.assign(choice(groups, one.group, (value) => regroup((_, row) => (row === at ? +value : null))), { ariaLabel: `Group of ${one.id}` });
    return Object.assign(cells(one, group), { className: `group${one.group % COLOURS}${at === cursor ? " cursor" : ""}` });
  };
  const ids = rows.map((one) => one.id), size = new Set(rows.map((one) => one.group)).size;
  const scrolling = (name, first, body) => element("div.scrolls", table(name, [first, "Record", "Pair", ...columns], body));
  return [
    element("h2", "Which of these are the same?", element("small", `${counted(rows.length, "record")} in ${counted(size, "group")}`, doubts.length && ` · ${counted(doubts.length, "pair")} for review`)),
    earlier(decisions, true),
    element("p.soft", "Records with one number are the same. To split or join, change the numbers, or use ↑ ↓ and a digit. Then save."),
    scrolling("table.cluster", "Group", rows.map(member)),
    hidden && element("p.note", `Not shown: ${counted(hidden, "more record")}. Each stays with the group that it is most like.`),
    element("p.buttons",
      button("button", "All the same", () => regroup(() => 1)),
      button("button", "All different", () => regroup((_, at) => at + 1)),
      button("button", "Find a record to join", () => { picked = [[ids[0]], []]; go("search"); $("#query").focus(); })),
    nearby.length && [element("h2", "Other candidates"), scrolling("table.nearby", "", nearby.map((one) => cells(one, button("button", "Add", () => openRecords([ids[0], one.id])))))],
  ];
}

function found({ found: tables, note }, query) {
  const tick = (id, side) => Object.assign(element("input"), {
    type: "checkbox", checked: picked[side].includes(id), ariaLabel: `Choose ${id}`, onchange: () => pick(id, side) });
  const record = (side) => ({ id, size, values }) => row("td", tick(id, side), button("button.link", element("bdi", id), () => openRecords([id], side)),
    ...(job === "link" ? [] : [count(size)]), ...values.map(clipped));
  const ids = picked.flat(), ready = job === "link" ? picked.every((own) => own.length) : ids.length;
  return [
    note && element("p.note", note),
    element("p.buttons",
      Object.assign(button("button", job === "link" ? "Compare the ticked records" : "Open the ticked clusters together", () => openRecords(ids)), { disabled: !ready }),
      ids.map((id) => element("bdi.soft", id))),
    !query.trim() && job === "link" ? element("p.soft", "Type an id, or any words of a record, in the search box.") : tables.map(({ columns, rows, count: all, more }, side) => [
      element("h2", query.trim() ? [left, right][side] : "The largest clusters", query.trim() && element("small", `${more ? "Over " : ""}${count(all)} found${all > rows.length ? `, ${rows.length} shown. Add a word to find fewer` : ""}`)),
      rows.length && element("div.scrolls", table("table.found", ["", "Record", ...(job === "link" ? [] : ["Cluster of"]), ...columns], rows.map(record(side)))),
    ]),
  ];
}

function finished({ progress, rest: { held, passed }, unsure, disputed, proposed }) {
  const [done, size] = progress[queue], asking = queue === "questions";
  const samples = queue === "review" && progress.samples && progress.samples[0] < progress.samples[1];
  const open = [held && `Open in another window: ${count(held)}.`, passed && `Skipped or left open here: ${count(passed)}.`,
    !asking && unsure + disputed && `In all, ${count(unsure)} unsure and ${count(disputed)} disputed.`,
    proposed && `Clearances proposed, which await a second reviewer: ${count(proposed)}.`];
  const advice = asking ? "A refit runs the job again with all the decisions as labels, and replaces the result in this folder."
    : alerts ? "Cleared alerts stay cleared from the next screening on." : "Run sameas finalise on the folder for the final links.";
  return element("div.done",
    element("h2", done < size ? `${count(done)} of ${count(size)} are decided` : size ? `All ${count(size)} are ${queue === "review" ? "decided" : "answered"}` : "Nothing needs review"),
    element("p", open.filter(Boolean).join(" ")),
    element("p.soft", advice),
    asking && [button("button.match", "Refit the model", refit), button("button", "More questions first", () => ask("more"))],
    held && button("button", "Show here too", () => go(queue, { held_too: true })),
    passed && button("button", "Go through those again", () => go(queue, { again: true })),
    samples && button("button", "Measure the error rates on samples", () => go("samples")),
    button("button", "See the decisions", () => go("overview")));
}

function refitted({ labels, learned, figures, gained, lost, examples, worth, helps }) {
  const change = ([name, before, after]) => row("td", name, count(before), count(after));
  const example = ({ left_id, right_id, before, after }) => row("td",
    button("button.link", `${left_id} and ${right_id}`, () => openRecords([left_id, right_id])), ...[before, after].map((p) => (p === null ? "not listed" : chance(p))));
  return [
    element("h2", "What changed", element("small", `with ${counted(labels, "label")}`)),
    element("p", `Besides the pairs that were answered, ${counted(gained, "pair")} became more likely than not, and ${count(lost)} stopped being so.`),
    table("table.changes", ["", "Before", "After"], figures.map(change)),
    element("p.note", !learned ? "More answers are needed: these are too few, or too much of one kind, to say anything of like pairs."
      : helps ? `More answers should still help. The next questions are expected to put about ${counted(Math.round(worth), "other pair")} right.`
      : "More answers are no longer expected to teach the model much. Each will settle little but its own pair."),
    element("p.buttons", button("button", "Answer more questions", () => go("questions")), button("button", "Review the rest", () => go("review"))),
    examples.length && [element("h2", "Some pairs that changed"), table("table.changes", ["Pair", "Before", "After"], examples.map(example))],
  ];
}

function overview({ rates, strata, listed, counts, page, pages }) {
  const band = (one) => row("td", one.stratum, ...[one.size, one.judged, one.matches, one.unsure].map(count),
    one.judged ? `${count(one.true[0])} (${count(one.true[1])} to ${count(one.true[2])})` : "");
  const entry = (one) => row("td",
    button("button.link", [element("bdi", one.left_id), " and ", element("bdi", one.right_id)], () => openCase(one.case)), clipped(one.left), clipped(one.right),
    one.disputed ? element("span.disputed", "disputed") : one.verdict ? element(`span.${one.verdict === PROPOSED ? "unsure" : one.verdict}`, word(one.verdict)) : element("span.soft", chance(one.probability)),
    one.verdict && [element("div", element("bdi", one.disputed ? "" : one.reviewer)), element("small", when(one.time))], clipped(one.reason?.replace(/^disputed\. /, "")));
  const states = Object.entries(counts).map(([name, size]) => [name, `${name === "decided" ? "answered" : word(name)} (${count(size)})`]);
  const turn = (label, to) => Object.assign(button("button", label, () => relist({ page: to })), { disabled: to < 0 || to >= pages });
  const filter = Object.assign(element("input"), { id: "filter", type: "search", value: listing.filter, placeholder: "Filter by id or words", ariaLabel: "Filter",
    onchange: () => relist({ filter: filter.value, page: 0 }) });
  return [
    element("h2", "Decisions", element("small", "Disputed and unsure ones come first. Open one to decide it anew.")),
    element("p.buttons", Object.assign(choice(states, listing.state, (state) => relist({ state, page: 0 })), { id: "state", ariaLabel: "State" }), filter,
      pages > 1 && [turn("Previous", page - 1), `Page ${count(page + 1)} of ${count(pages)}`, turn("Next", page + 1)]),
    listed.length ? table("table.listed", ["Pair", left, right, "Decision", "Reviewer", "Reason"], listed.map(entry)) : element("p.soft", "There are none."),
    rates.length && [
      element("h2", "Measured error rates"),
      rates.map((text, at) => element(at < 2 ? "p" : "p.soft", text)),
      element("div.scrolls", table("table", ["The run's answer and probability", "Pairs", "Judged", "Matches", "Unsure", "True matches (95% interval)"], strata.map(band))),
    ],
  ];
}

// The page's parts, and where their data comes from: the daemon's API, or the saved report.

const REFRESH_MS = 2000;
const report = JSON.parse(byId("report").textContent);
const labels = new Map();
const cart = new Set();
const labelOf = (item) => labels.get(item) ?? item;
const chip = (item, title = item) =>
  html("button", { class: "item", title, click: () => toggle(item) }, labelOf(item));
const chips = (items) => items.map((item) => chip(item));

async function ask(path, parameters = []) {
  const token = sessionStorage.getItem("token");
  const headers = token ? { Authorization: `Bearer ${token}` } : {};
  const response = await fetch(`api/${path}?${new URLSearchParams(parameters)}`, { headers });
  const answer = await response.json();
  byId("sign-in").hidden = response.status !== 401;
  if (!response.ok) throw new Error(answer.error);
  return answer;
}

function offer(id, names, first) {
  const select = byId(id), chosen = select.value, values = first ? ["", ...names] : names;
  byId(`${id}-choice`).hidden = values.length < 2;
  if (JSON.stringify([...select.options].map((option) => option.value)) === JSON.stringify(values)) return;
  select.replaceChildren(...values.map((value) => html("option", { value }, value || first)));
  select.value = values.includes(chosen) ? chosen : values[0];
}

function showView(view) {
  for (const [item, label] of Object.entries(view.labels)) labels.set(item, label);
  const { baskets, from, to } = view.window, moment = (time) => time.slice(0, 16).replace("T", " ");
  byId("window").textContent = `${figure(baskets)} baskets` + (from ? `, ${moment(from)} to ${moment(to)} UTC` : "");
  byId("options").textContent = Object.entries(view.options).map((pair) => pair.join(" ")).join(" · ");
  byId("bundles").replaceChildren(...view.bundles.map((bundle) => {
    const items = bundle.items.map((item, n) => chip(item, `${item}: ${percent(bundle.shares[n])} of the utility`));
    const examples = bundle.examples.length ? `Such as ${bundle.examples.join(", ")}` : "";
    const count = html("span", { title: examples }, figure(bundle.count));
    const lift = figure(bundle.lift ?? Infinity, 1);
    return row(`${bundle.rank}`, items, figure(bundle.utility, 2), count, lift, percent(bundle.basket_share), sparkline(bundle.trend));
  }));
  const { rows, per_item, crowding } = view.hidden;
  byId("hidden").textContent = !view.itemsets ? `No itemsets: ${view.why_empty ?? "none meets these options"}.` :
    `${view.bundles.length} of ${figure(view.itemsets)}. Bundles overlap, so their utilities do not add up.` +
    (rows ? ` At most ${per_item} rows for any item: ${rows} are hidden. To leave one out, use --exclude ${crowding}` : "");
  byId("rules").replaceChildren(...view.rules.map((rule) =>
    row(chips(rule.antecedent), chips(rule.consequent), percent(rule.confidence), figure(rule.lift, 1))));
  const items = new Set(view.bundles.flatMap((bundle) => bundle.items));
  if (document.activeElement !== byId("item")) {
    byId("items").replaceChildren(...[...items].map((item) => html("option", { value: labelOf(item) })));
  }
  drawGraph(view.edges, labelOf, toggle);
}

function showChanges(changes) {
  const words = {
    entered: (change) => `entered at ${change.after} `,
    left: (change) => `left from ${change.before} `,
    moved: (change) => `${change.before} → ${change.after} `,
  };
  const lines = Object.entries(words).flatMap(([kind, say]) => (changes?.[kind] ?? []).slice(0, 4).map((change) =>
    html("li", {}, html("span", { class: kind }, say(change)), ...chips(change.items))));
  byId("changes").replaceChildren(...(lines.length ? lines : [html("li", { class: "note" }, "None yet.")]));
}

function savedOffers() {
  const saved = new Map(report.offers), found = new Map();
  const lists = [...cart].reverse().map((item) => saved.get(item) ?? []);
  const inTurn = saved.get("").flatMap((_, place) => lists.flatMap((list) => list[place] ?? []));
  for (const each of [...inTurn, ...saved.get("")]) {
    if (!cart.has(each.item) && !found.has(each.item)) found.set(each.item, each);
  }
  return [...found.values()].slice(0, 5);
}

async function showOffers() {
  const asked = [...cart];
  byId("cart").replaceChildren(...asked.map((item) => chip(item, "Take it out")));
  const offers = report ? savedOffers() : (await ask("offers", asked.map((item) => ["item", item]))).offers;
  if (JSON.stringify(asked) !== JSON.stringify([...cart])) return;
  for (const { item, label } of offers) if (label) labels.set(item, label);
  byId("offers").replaceChildren(...offers.map((each) => html("li", {}, chip(each.item), html("small", {}, each.reason))));
}

async function showAll() {
  if (report) {
    offer("query", ["report"]);
    offer("group", report.groups, "All");
    showView(report.views[byId("group").selectedIndex]);
    return showOffers();
  }
  const status = await ask("status");
  byId("lag").textContent = status.not_ready ?? `Lag: ${figure(status.lag)} records`;
  offer("query", status.queries);
  const chosen = () => JSON.stringify([byId("query").value, byId("group").value]), asked = chosen();
  const view = await ask("view", { query: byId("query").value, group: byId("group").value });
  if (asked !== chosen()) return;
  offer("group", view.groups, "All");
  showView(view);
  showChanges(view.changes);
  await showOffers();
}

async function attempt(work) {
  try {
    await work();
    byId("problem").hidden = true;
  } catch (error) {
    byId("problem").hidden = false;
    byId("problem").textContent = error instanceof TypeError ? "The daemon does not answer." : error.message;
  }
}

function toggle(item) {
  if (!cart.delete(item)) cart.add(item);
  attempt(showOffers);
}

byId("query").addEventListener("change", () => { byId("group").value = ""; attempt(showAll); });
byId("group").addEventListener("change", () => attempt(showAll));
byId("add").addEventListener("submit", (event) => {
  event.preventDefault();
  const typed = byId("item").value.trim();
  if (typed) cart.add([...labels].find(([, label]) => label === typed)?.[0] ?? typed);
  byId("item").value = "";
  attempt(showOffers);
});
byId("sign-in").addEventListener("submit", (event) => {
  event.preventDefault();
  sessionStorage.setItem("token", byId("token").value);
  attempt(showAll);
});
byId("changes-section").hidden = Boolean(report);
byId("offers-note").hidden = !report;

(async function refresh() {
  await attempt(showAll);
  if (!report) setTimeout(refresh, REFRESH_MS);
})();

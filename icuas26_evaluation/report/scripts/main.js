const data = await unpack(find("#data").textContent).json();
const cursor = new Cursor(data.duration, data.opens_at);
const lists = {};
for (const [name, moments] of Object.entries(data.lists)) {
  lists[name] = new MomentList(find(`[data-list=${name}] ol`), moments, cursor, ["event", "incident"].includes(name));
}
const clearFilter = filterEvents(data.lists.event, lists.event);

/** Scroll a list to the chosen moment, and give its row. */
function chosenRow(name) {
  if (name === "event" && !lists.event.moments.includes(cursor.moment)) clearFilter();
  return lists[name].reveal(cursor.moment);
}

animateCharts(data, cursor, (event) => {
  cursor.choose(event);
  const row = chosenRow("event");
  row.firstChild.focus({ preventScroll: true });
  if (view) dockPlayer("#lower-dock");
  find(".review").scrollIntoView();
  row.scrollIntoView({ block: "nearest" });
});
addKeys(cursor, data.tick, lists);

const view = data.replay && (await startPlayer(data, cursor));
if (data.replay && !view) {
  for (const part of ["#upper-dock", "#picture"]) find(part).remove();
  find(".hero").classList.remove("with-replay");
  Object.assign(find("#no-replay"), { hidden: false, textContent: "No replay: this browser has no WebGL 2." });
}

const address = new Address(data, cursor);
function goTo(hash, byClick = false) {
  const name = address.read(hash);
  if (!name && !byClick) return;
  const shown = name ? chosenRow(name) : find("#charts");
  (view ? find("#upper-dock") : shown).scrollIntoView({ block: view ? "nearest" : "center" });
}
goTo(location.hash);
address.keep();
addEventListener("hashchange", () => goTo(location.hash));
for (const link of document.querySelectorAll("[data-opens]")) {
  link.onclick = (event) => {
    event.preventDefault();
    goTo(link.hash, true);
  };
}
if (view) addCopying(find("#copy-link"), address);

function preparePrint() {
  for (const list of Object.values(lists)) list.printAll();
  for (const folded of document.querySelectorAll("details")) folded.open = true;
  if (!view) return;
  view.printOnto(find("#picture canvas"));
  const { time, moment } = cursor;
  find("#picture span").textContent =
    `At ${seconds(time)}. ${moment ? `${moment.message} ${moment.why[0] ?? ""}` : ""}`;
}
addEventListener("beforeprint", preparePrint);
matchMedia("print").onchange = ({ matches }) => matches && !find(".printed") && preparePrint();
document.body.dataset.ready = "";

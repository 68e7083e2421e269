const data = await unpack(find("#data").textContent).json();
const cursor = new Cursor(data.duration, data.opensAt);
const lists = Object.fromEntries(
  Object.entries(data.lists).map(([name, moments]) => [name, new MomentList(find(`#${name} ol`), moments, cursor)]),
);
const clearFilter = filterEvents(data.lists.events, lists.events);
animateCharts(data, cursor);

const hasReplay = Boolean(data.replay) && (await startPlayer(data, cursor));
if (data.replay && !hasReplay) {
  find("#upper-dock").remove();
  find(".hero").classList.remove("with-replay");
  Object.assign(find("#no-replay"), { hidden: false, textContent: "No replay: this browser has no WebGL 2." });
}

const voiding = data.lists.events.filter((event) => event.tone === "bad");
for (const button of document.querySelectorAll("[data-reason]")) {
  button.onclick = () => {
    const event = voiding[button.dataset.reason];
    clearFilter();
    cursor.choose(event);
    const row = lists.events.reveal(event);
    (hasReplay ? find("#upper-dock") : row).scrollIntoView({ block: hasReplay ? "nearest" : "center" });
  };
}
document.body.dataset.ready = "";

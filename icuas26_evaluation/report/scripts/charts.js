// The charts are drawn in the page itself; this adds the playhead, the values under it, and what can be clicked.

const MOST_READINGS = 6;
const REACH_PIXELS = { mouse: 6, touch: 16 };
const SIDEWAYS_PIXELS = 12;
const URGENCY = ["plain", "good", "warn", "bad"];

function animateCharts(data, cursor, openEvent) {
  const lanes = find(".lanes");
  const outputs = [...lanes.querySelectorAll("[data-chart]")].map((output) => {
    const readings = data.readings[output.dataset.chart];
    const curves = Object.entries(readings.curves).map(([name, points]) => [
      name,
      points,
      points.map(([time]) => time),
    ]);
    return { output, readings, curves, shown: "" };
  });
  const clocks = lanes.querySelectorAll(".now");
  cursor.watch(() => {
    for (const clock of clocks) clock.value = `at ${seconds(cursor.time)}`;
    lanes.style.setProperty("--now", `${(100 * cursor.time) / (cursor.duration || 1)}%`);
    for (const output of outputs) showReadings(output, cursor, data.colours);
  });
  addSeeking(lanes, cursor, data.lists.event, openEvent);
  addFollowing(cursor, data.uavs);
}

function showReadings(chart, { time, followed }, colours) {
  const { unit, cap, on_pads: onPads } = chart.readings;
  let values = chart.curves.map(([name, points, times]) => {
    const value = points[lastUntil(times, time + 1e-6)]?.[1] ?? null;
    const isOnPad = onPads[name]?.some(([start, end]) => start <= time && time < end);
    const measured = `${value === cap ? "≥ " : ""}${value?.toFixed(unit === "%" ? 1 : 2)} ${unit}`;
    return { name, value, text: value !== null ? measured : isOnPad ? "on a pad" : "–" };
  });
  if (values.length > MOST_READINGS) {
    const [lowest] = values.filter(({ value }) => value !== null).sort((a, b) => a.value - b.value);
    const chosen = values.find(({ name }) => name === followed) ?? lowest;
    values = chosen
      ? [{ ...chosen, text: `${chosen.name}${chosen === lowest ? ", the lowest" : ""}: ${chosen.text}` }]
      : [];
  }
  const shown = values.map(({ text }) => text).join();
  if (shown === chart.shown) return;
  chart.shown = shown;
  const readings = values.map(({ name, text }) => {
    const reading = Object.assign(element("span", "", name && element("i", "dot"), text), { title: name });
    reading.style.setProperty("--colour", colours[name]);
    return reading;
  });
  chart.output.replaceChildren(...readings);
}

function addSeeking(lanes, cursor, events, openEvent) {
  const marks = find(".marks");
  const timeAt = (x) => {
    const { left, width } = marks.getBoundingClientRect();
    return Math.round((100 * cursor.duration * (x - left)) / width) / 100;
  };
  /** Of the marks within reach, the gravest, and of those the nearest. */
  const markAt = ({ clientX, target }, pointerType) => {
    if (!marks.contains(target)) return undefined;
    const time = timeAt(clientX);
    const reach = timeAt(clientX + (REACH_PIXELS[pointerType] ?? REACH_PIXELS.touch)) - time;
    const away = (event) => Math.abs(event.time - time) - (URGENCY.indexOf(event.tone) * reach) / 4;
    return events.filter((event) => Math.abs(event.time - time) <= reach).sort((a, b) => away(a) - away(b))[0];
  };

  let press = null;
  lanes.onpointerdown = ({ clientX, clientY, pointerType }) =>
    (press = { clientX, clientY, pointerType, drags: false });
  lanes.onpointercancel = () => (press = null);
  lanes.onpointermove = (event) => {
    if (!press || event.buttons !== 1) {
      const mark = markAt(event, event.pointerType);
      marks.title = mark ? `${seconds(mark.time)}: ${mark.message}` : "";
      marks.style.cursor = mark ? "pointer" : "";
      return;
    }
    // A finger that scrolls the page moves here first, so only a clearly sideways move is a drag.
    const [sideways, upright] = [event.clientX - press.clientX, event.clientY - press.clientY].map(Math.abs);
    press.drags ||= sideways > (press.pointerType === "mouse" ? 3 : Math.max(SIDEWAYS_PIXELS, 2 * upright));
    if (press.drags) cursor.seek(timeAt(event.clientX));
  };
  lanes.onclick = (event) => {
    const mark = !press?.drags && markAt(event, press?.pointerType);
    if (mark) openEvent(mark);
    else cursor.seek(timeAt(event.clientX));
  };
}

function addFollowing(cursor, uavs) {
  const buttons = [...find(".key").children];
  for (const button of buttons)
    button.onclick = () => cursor.follow(button.value === cursor.followed ? "" : button.value);
  let shown = "";
  cursor.watch(() => {
    if (shown === cursor.followed) return;
    shown = cursor.followed;
    for (const button of buttons) button.ariaPressed = button.value === shown;
    for (const path of document.querySelectorAll("[data-uav]"))
      path.classList.toggle("dimmed", uavs.includes(shown) && path.dataset.uav !== shown);
  });
}

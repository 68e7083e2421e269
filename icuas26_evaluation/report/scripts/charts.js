// The charts are drawn in the page itself; this adds the playhead and the values under it.

const MOST_READINGS = 6;

function animateCharts({ timeline, colours }, cursor) {
  const lanes = find(".lanes");
  const seekTo = (event) => {
    const { left, width } = find(".plot").getBoundingClientRect();
    cursor.seek(Math.round((100 * cursor.duration * (event.clientX - left)) / width) / 100);
  };
  lanes.onclick = seekTo;
  lanes.onpointermove = (event) => event.buttons === 1 && seekTo(event);

  let shownBucket = null;
  cursor.watch(() => {
    lanes.style.setProperty("--now", `${(100 * cursor.time) / (cursor.duration || 1)}%`);
    const bucket = timeline && Math.floor(cursor.time / timeline.step + 1e-6);
    if (bucket === shownBucket) return;
    shownBucket = bucket;
    for (const output of lanes.querySelectorAll("output")) {
      const { chart, unit } = output.dataset;
      output.replaceChildren(...readings(timeline[chart], bucket, unit, colours));
    }
  });
}

function readings(series, bucket, unit, colours) {
  const valueOf = (values) => values[bucket] ?? values[bucket - 1] ?? null;
  const text = (value) => (value === null ? "–" : `${value.toFixed(unit === "%" ? 1 : 2)} ${unit}`);
  if (Array.isArray(series)) return [text(valueOf(series))];
  const values = Object.entries(series).map(([name, each]) => [name, valueOf(each)]);
  if (values.length > MOST_READINGS) {
    const [lowest] = values.filter(([, value]) => value !== null).sort((a, b) => a[1] - b[1]);
    return lowest ? [`lowest: ${lowest[0]}, ${text(lowest[1])}`] : [];
  }
  return values.map(([name, value]) => {
    const reading = Object.assign(element("span", "", element("i", "dot"), text(value)), { title: name });
    reading.style.setProperty("--colour", colours[name]);
    return reading;
  });
}

// The replay's controls, and its move down the page.

/** False where the browser cannot draw the replay. */
async function startPlayer(data, cursor) {
  const canvas = find("#stage canvas");
  // Without a graphics card, smoothing the edges would take most of each frame.
  const context = canvas.getContext("webgl2", { alpha: false, antialias: !drawsInSoftware() });
  if (!context) return false;
  const view = await View.load(canvas, context, data, cursor);
  view.overview();
  const setPlaying = addTransport(cursor);
  addLegend(view);
  find("#overview").onclick = () => {
    cursor.seek(cursor.time);
    view.overview();
  };

  let explained = null;
  cursor.watch(() => {
    view.redraw();
    if (cursor.moment === explained) return;
    view.explain((explained = cursor.moment));
    find("#caption").hidden = !explained;
    if (!explained) return;
    setPlaying(false);
    find("#caption b").textContent = `${explained.code} ${explained.message}`;
    find("#caption span").textContent = explained.why.join(" ");
  });

  const player = find("#player");
  const follow = (entries) => {
    const { intersectionRatio, boundingClientRect } = entries.at(-1);
    const dock = find(intersectionRatio < 0.2 && boundingClientRect.top < 0 ? "#lower-dock" : "#upper-dock");
    if (player.parentNode !== dock) dock.append(player);
  };
  new IntersectionObserver(follow, { threshold: [0, 0.2] }).observe(find("#upper-dock"));
  return true;
}

function drawsInSoftware() {
  const probe = document.createElement("canvas").getContext("webgl2");
  const names = probe?.getExtension("WEBGL_debug_renderer_info");
  return Boolean(names) && /swiftshader|llvmpipe|basic render/i.test(probe.getParameter(names.UNMASKED_RENDERER_WEBGL));
}

function addTransport(cursor) {
  const [play, scrub, speed, now] = ["#play", "#scrub", "#speed", "#now"].map((each) => find(each));
  let request = null;
  const advance = (before) => {
    request = requestAnimationFrame((clock) => {
      // A hidden tab gets no frames, and should not leap ahead when it is shown again.
      cursor.seek(cursor.time + Math.min((clock - (before ?? clock)) / 1000, 0.5) * speed.value);
      if (cursor.time < cursor.duration) advance(clock);
      else setPlaying(false);
    });
  };
  const setPlaying = (playing) => {
    cancelAnimationFrame(request);
    play.setAttribute("aria-label", playing ? "Pause" : "Play");
    if (playing) advance(null);
  };
  play.onclick = () => {
    const playing = play.getAttribute("aria-label") === "Play";
    if (playing && cursor.time >= cursor.duration) cursor.seek(0);
    setPlaying(playing);
  };
  scrub.oninput = () => cursor.seek(scrub.valueAsNumber);
  scrub.onkeydown = (event) => {
    const direction = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (!direction) return;
    event.preventDefault();
    cursor.seek(cursor.time + direction * (event.shiftKey ? 5 : 0.2));
  };
  cursor.watch(() => {
    scrub.value = cursor.time;
    now.value = seconds(cursor.time);
  });
  return setPlaying;
}

function addLegend(view) {
  const { shownLinks } = view.swarm;
  for (const entry of find(".legend").children) {
    const { link, marker } = entry.dataset;
    entry.style.setProperty("--colour", marker ? COLOURS[marker] : COLOURS.links[link]);
    if (marker) {
      entry.hidden = !(marker === "reported" ? view.scenery.reports.size : view.scenery.markers.length);
      continue;
    }
    entry.ariaPressed = shownLinks[link];
    entry.onclick = () => {
      entry.ariaPressed = shownLinks[link] = !shownLinks[link];
      view.redraw();
    };
  }
}

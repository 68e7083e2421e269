// The replay's controls, and its move down the page.

/** Gives the view, or null where the browser cannot draw the replay. */
async function startPlayer(data, cursor) {
  const canvas = find("#stage canvas");
  // Without a graphics card, smoothing the edges would take most of each frame.
  const context = canvas.getContext("webgl2", { alpha: false, antialias: !drawsInSoftware() });
  if (!context) return null;
  const view = await View.load(canvas, context, data, cursor);
  view.overview();
  const setPlaying = addTransport(cursor);
  addLegend(view);
  find("#overview").onclick = () => {
    cursor.follow("");
    view.overview();
  };
  find("#follow").onchange = (event) => cursor.follow(event.target.value);

  let [explained, followed] = [null, ""];
  cursor.watch(() => {
    view.redraw();
    const isFollowing = cursor.moment ? "" : cursor.followed;
    if (isFollowing && isFollowing !== followed) view.approach(isFollowing);
    else if (followed && !cursor.followed) view.overview();
    followed = isFollowing;
    find("#follow").value = cursor.followed;
    if (cursor.moment === explained) return;
    view.explain((explained = cursor.moment));
    find("#caption").hidden = !explained;
    if (!explained) return;
    setPlaying(false);
    find("#caption b").textContent = `${explained.code} ${explained.message}`;
    find("#caption span").textContent = explained.why.join(" ");
  });

  const redock = (entries) => {
    const { intersectionRatio, boundingClientRect } = entries.at(-1);
    dockPlayer(intersectionRatio < 0.2 && boundingClientRect.top < 0 ? "#lower-dock" : "#upper-dock");
  };
  new IntersectionObserver(redock, { threshold: [0, 0.2] }).observe(find("#upper-dock"));
  return view;
}

function dockPlayer(dock) {
  if (!find(`${dock} #player`)) find(dock).append(find("#player"));
}

function drawsInSoftware() {
  const probe = document.createElement("canvas").getContext("webgl2");
  const names = probe?.getExtension("WEBGL_debug_renderer_info");
  return Boolean(names) && /swiftshader|llvmpipe|basic render/i.test(probe.getParameter(names.UNMASKED_RENDERER_WEBGL));
}

function addTransport(cursor) {
  const [play, scrub, speed, now] = ["#play", "#scrub", "#speed", "#now"].map((id) => find(id));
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
    if (entry === view.notes.button) {
      entry.style.setProperty("--colour", NOTE_COLOURS[0]);
      entry.onclick = () => {
        entry.ariaPressed = entry.ariaPressed !== "true";
        view.redraw();
      };
      continue;
    }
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

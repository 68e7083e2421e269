// What the algorithm noted: a line of text, a labelled point or a path, each until the next note of its name.

const NOTE_COLOURS = ["#ffe66d", "#7ef0ff", "#ffa8f0", "#c6ff8a", "#ffc29c"];
const MOST_NOTE_STROKES = 100 * 103;

class Notes {
  constructor(scene, notes) {
    const byName = new Map(notes.map(({ name }) => [name, []]));
    for (const note of notes) byName.get(note.name).push(note);
    this.tracks = [...byName.values()].map((track) => ({ track, times: track.map(({ time }) => time) }));
    this.strokes = new Strokes(scene, notes.length ? MOST_NOTE_STROKES : 1, 2, 0.95, 0.5);
    this.button = find("[data-notes]");
    this.button.hidden = !notes.length;
  }

  update(time, sizeAt, labels) {
    this.strokes.clear();
    const lines = [];
    this.tracks.forEach(({ track, times }, index) => {
      const note = this.button.ariaPressed === "true" && track[lastUntil(times, time + 1e-6)];
      if (!note) return;
      const colour = NOTE_COLOURS[index % NOTE_COLOURS.length];
      const [tint, points] = [new THREE.Color(colour), note.points.map(vector)];
      const words = note.text ? `${note.name}: ${note.text}` : note.name;
      points.slice(1).forEach((point, before) => this.strokes.add(points[before], point, tint));
      const end = points.at(-1);
      if (end) {
        for (const axis of [0, 1, 2]) {
          const arm = new THREE.Vector3().setComponent(axis, 0.4 * sizeAt(end));
          this.strokes.add(end.clone().sub(arm), end.clone().add(arm), tint);
        }
        labels.add(words, end, colour);
      } else if (note.text) lines.push(words);
    });
    find("#notes").textContent = lines.join("\n");
  }
}

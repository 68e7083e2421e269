// The scripts of a report are joined into one module, in the order that report.html gives.

const find = (selector, root = document) => root.querySelector(selector);
const seconds = (time) => `${time.toFixed(2)} s`;

/** Strings among the children become text, never markup. */
function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

/** Base64 of gzip, as a Response. */
function unpack(text) {
  const binary = atob(text);
  const bytes = new Uint8Array(binary.length);
  for (let index = 0; index < bytes.length; index++) bytes[index] = binary.charCodeAt(index);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip")));
}

/** The index of the last item at or before `time` in a sorted list; -1 if there is none. */
function lastUntil(times, time) {
  let [low, high] = [0, times.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (times[middle] <= time) low = middle + 1;
    else high = middle;
  }
  return low - 1;
}

/** The time that the whole page shows, the moment that was chosen to get there, and who is followed, if any. */
class Cursor {
  #listeners = [];
  moment = null;
  /** The moment whose row is open. It stays so while the arrow keys step around it. */
  opened = null;
  followed = "";

  constructor(duration, time) {
    this.duration = duration;
    this.time = time;
  }

  watch(listener) {
    this.#listeners.push(listener);
    listener();
  }

  seek(time, moment = null, opened = moment) {
    this.time = Math.min(Math.max(time, 0), this.duration);
    Object.assign(this, { moment, opened });
    for (const listener of this.#listeners) listener();
  }

  choose(moment) {
    this.seek(moment.time, moment);
  }

  step(seconds) {
    const time = Math.round(100 * (this.time + seconds)) / 100;
    this.seek(time, Math.abs(this.opened?.time - time) < 0.006 ? this.opened : null, this.opened);
  }

  follow(name) {
    this.followed = name;
    this.seek(this.time);
  }
}

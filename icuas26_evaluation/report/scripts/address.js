// The address holds the time, the chosen row and who is followed, as in #t=35.80&event=9&follow=cf_2.

const BETWEEN_ADDRESSES = 300; // milliseconds; browsers refuse more frequent changes

class Address {
  #timer = null;
  #written = null;

  constructor(data, cursor) {
    Object.assign(this, { lists: data.lists, names: [...data.uavs, "AGV"], cursor });
  }

  /** Go to what `hash` says, and give the name of the list whose row it chose. */
  read(hash) {
    const parts = new URLSearchParams(hash.slice(1));
    const time = Number.parseFloat(parts.get("t"));
    const name = Object.keys(this.lists).find((list) => parts.has(list));
    if (parts.has("follow")) this.cursor.follow(this.names.includes(parts.get("follow")) ? parts.get("follow") : "");
    // A correction of the log may have renumbered the rows since the address was sent, so the time decides.
    const isThen = (moment) => moment && (Number.isNaN(time) || Math.abs(moment.time - time) < 0.006);
    const rows = this.lists[name] ?? [];
    const moment = [rows[parts.get(name) - 1], ...(Number.isNaN(time) ? [] : rows)].find(isThen);
    if (moment) this.cursor.choose(moment);
    else if (Number.isFinite(time)) this.cursor.seek(time);
    return moment && name;
  }

  /** From now on, the address follows the cursor. */
  keep() {
    this.#written = this.#hash();
    let chosen = null;
    this.cursor.watch(() => {
      if (this.cursor.moment !== chosen || this.#timer === null) this.write();
      chosen = this.cursor.moment;
      this.#timer ??= setTimeout(() => {
        this.#timer = null;
        this.write();
      }, BETWEEN_ADDRESSES);
    });
  }

  write(always = false) {
    const hash = this.#hash();
    if (always || hash !== this.#written) history.replaceState(null, "", (this.#written = hash));
  }

  #hash() {
    const { time, moment, followed } = this.cursor;
    const parts = new URLSearchParams({ t: time.toFixed(2) });
    for (const [name, rows] of moment ? Object.entries(this.lists) : [])
      if (rows.includes(moment)) parts.set(name, rows.indexOf(moment) + 1);
    if (followed) parts.set("follow", followed);
    return `#${parts}`;
  }
}

function addCopying(button, address) {
  button.hidden = !navigator.clipboard;
  button.onclick = async () => {
    address.write(true);
    button.textContent = await navigator.clipboard.writeText(location.href).then(
      () => "Copied",
      () => "See address bar",
    );
    setTimeout(() => (button.textContent = "Copy link"), 2000);
  };
}

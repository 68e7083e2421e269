// The clickable lists, and the events' filter.

const PAGE_OF_ROWS = 200;

/** Builds a page of rows at a time, so that thousands of events cost nothing until they are looked at. */
class MomentList {
  #rows = new Map();
  #open = null;

  constructor(list, moments, cursor) {
    this.list = list;
    this.all = moments;
    this.cursor = cursor;
    this.show(moments);
    cursor.watch(() => this.#markChosen());
  }

  show(moments, first = 0) {
    this.moments = moments;
    this.#rows.clear();
    this.#open = null;
    this.list.replaceChildren();
    this.list.scrollTop = 0;
    if (first) this.list.append(this.#more(`Back to the first of ${first} earlier`, () => this.show(moments)));
    this.#extend(first);
    this.#markChosen();
  }

  /** Scroll the list, but not the page, to a moment's row. */
  reveal(moment) {
    if (!this.#rows.has(moment)) this.show(this.moments, Math.max(this.moments.indexOf(moment) - 5, 0));
    const row = this.#rows.get(moment);
    this.list.scrollTop = row.offsetTop - 70;
    return row;
  }

  /** Choose a row, and bring it into view with the replay. */
  open(moment) {
    this.cursor.choose(moment);
    const docked = find("#lower-dock #player");
    if (docked?.getBoundingClientRect().bottom > innerHeight) docked.scrollIntoView({ block: "end" });
    this.#rows.get(moment).scrollIntoView({ block: "nearest" });
  }

  /** Open the row before or after the chosen one. False if the chosen one is not in this list. */
  step(direction) {
    const index = this.moments.indexOf(this.cursor.moment);
    const next = index >= 0 && this.moments[index + direction];
    if (next) {
      if (!this.#rows.has(next)) this.reveal(next);
      this.open(next);
      this.#rows.get(next).firstChild.focus({ preventScroll: true });
    }
    return index >= 0;
  }

  /** Paper has no pages to ask for and nothing to click, so it gets every row, unfiltered and opened. */
  printAll() {
    const rows = element("ol", "moments printed");
    for (const moment of this.all) rows.appendChild(rowOf(moment, "div")).append(reasons(moment));
    find(".printed", this.list.parentNode)?.remove();
    this.list.after(rows);
  }

  #extend(first) {
    const end = first + PAGE_OF_ROWS;
    this.list.append(...this.moments.slice(first, end).map((moment) => this.#row(moment)));
    if (end >= this.moments.length) return;
    const more = this.#more(`Show more (${this.moments.length - end} left)`, () => {
      more.remove();
      this.#extend(end);
    });
    this.list.append(more);
  }

  #more(text, onclick) {
    return element("li", "more", Object.assign(element("button", "", text), { onclick }));
  }

  #row(moment) {
    const row = rowOf(moment, "button");
    Object.assign(row.firstChild, { ariaExpanded: false, onclick: () => this.open(moment) });
    this.#rows.set(moment, row);
    return row;
  }

  #markChosen() {
    const row = this.#rows.get(this.cursor.moment) ?? null;
    if (row === this.#open) return;
    for (const changed of [this.#open, row].filter(Boolean)) {
      changed.firstChild.ariaExpanded = changed.classList.toggle("chosen", changed === row);
      find(".why", changed)?.remove();
    }
    row?.append(explanation(this.cursor.moment));
    this.#open = row;
  }
}

function rowOf(moment, tag) {
  const line = element(
    tag,
    "line",
    element("span", "time", seconds(moment.time)),
    element("span", "code", moment.code),
    element("span", "message", moment.message),
  );
  if (moment.tag) line.append(element("span", "tag", moment.tag));
  if (moment.ruling) line.append(element("span", "tag ruling", `${moment.ruling} by hand`));
  return element("li", `${moment.tone} ${moment.ruling ?? ""}`, line);
}

const reasons = (moment) => element("div", "why", ...moment.why.map((sentence) => element("p", "", sentence)));

function explanation(moment) {
  const why = reasons(moment);
  const { measured, threshold, unit = "", cause = "range" } = moment.findings[0] ?? {};
  if (measured >= 0 && threshold > 0 && cause === "range") {
    const share = (value) => `${(100 * value) / Math.max(measured, 1.25 * threshold)}%`;
    const [bar, mark] = [element("i", ""), element("span", "", `${threshold} ${unit}`)];
    bar.style.width = share(measured);
    mark.style.left = share(threshold);
    why.firstChild?.after(element("div", "gauge", bar, mark));
  }
  return why;
}

/** Gives a function that clears the filter. */
function filterEvents(events, list) {
  const kinds = new Map([["all", () => true]]);
  for (const { type } of events) kinds.set(type === "aruco" ? "markers" : type, (event) => event.type === type);
  if (events.some((event) => event.ruling)) kinds.set("rulings", (event) => event.ruling);
  const search = find("#event-search");
  let chosen = "all";

  const apply = () => {
    // A word that ends in a digit matches whole, so that cf_1 does not find cf_10.
    const words = search.value.match(/\S+/g) ?? [];
    const patterns = words.map((word) => new RegExp(word.replace(/\W/g, "\\$&").replace(/\d$/, "$&(?!\\d)"), "i"));
    const matches = (event) => patterns.every((pattern) => pattern.test(`${event.code} ${event.message} ${event.why}`));
    const shown = events.filter((event) => kinds.get(chosen)(event) && matches(event));
    for (const button of buttons) button.ariaPressed = button.value === chosen;
    find("#event-count").textContent =
      shown.length < events.length
        ? `${shown.length} of ${events.length}`
        : events.length
          ? "choose one to see why"
          : "none";
    list.show(shown);
  };
  const buttons = [...kinds].map(([value, test]) => {
    const onclick = () => {
      chosen = value;
      apply();
    };
    return Object.assign(element("button", "", `${value} ${events.filter(test).length}`), { value, onclick });
  });
  find("#event-types").append(...buttons);
  search.oninput = apply;
  apply();
  return () => {
    search.value = "";
    buttons[0].click();
  };
}

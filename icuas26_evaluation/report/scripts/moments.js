// The clickable lists, and the events' filter.

const PAGE_OF_ROWS = 200;

/** Builds a page of rows at a time, so that thousands of events cost nothing until they are looked at. */
class MomentList {
  #rows = new Map();
  #open = null;
  #current = null;

  /** A list that is `inOrder` of time keeps up with the replay. */
  constructor(list, moments, cursor, inOrder) {
    this.list = list;
    this.all = moments;
    this.cursor = cursor;
    this.show(moments);
    let shown = cursor.time;
    cursor.watch(() => {
      this.#markChosen();
      if (inOrder && cursor.time !== shown) this.#markCurrent();
      shown = cursor.time;
    });
  }

  show(moments, first = 0) {
    this.moments = moments;
    this.times = moments.map(({ time }) => time);
    this.#rows.clear();
    this.#open = this.#current = null;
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
    const index = this.moments.indexOf(this.cursor.opened);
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

  /** The last row that has happened. The list scrolls to it, unless the reader has a row open there. */
  #markCurrent() {
    const latest = this.moments[lastUntil(this.times, this.cursor.time + 1e-6)];
    const moment = this.#open && this.cursor.moment ? this.cursor.moment : latest;
    if (moment && this.#rows.get(moment) === this.#current) return;
    this.#current?.classList.remove("current");
    const isOpenHere = this.moments.includes(this.cursor.opened);
    if (!isOpenHere && this.moments.length) this.reveal(moment ?? this.moments[0]);
    this.#current = this.#rows.get(moment) ?? null;
    this.#current?.classList.add("current");
  }

  #markChosen() {
    const row = this.#rows.get(this.cursor.opened) ?? null;
    if (row === this.#open) return;
    for (const changed of [this.#open, row].filter(Boolean)) {
      changed.firstChild.ariaExpanded = changed.classList.toggle("chosen", changed === row);
      find(".why", changed)?.remove();
    }
    row?.append(explanation(this.cursor.opened));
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

/** What a closed row shows. */
const textOf = ({ time, code, message, tag, ruling }) =>
  `${seconds(time)} ${code} ${message} ${tag ?? ""} ${ruling ? `${ruling} by hand` : ""}`;

/**
 * The words in this order, whatever quotes and brackets are between them. A number matches whole, so cf_1 does not find
 * cf_10, and 3 finds neither 13 nor 0.3. Its last decimals may be left out, so 464.2 finds 464.25.
 */
function patternOf(phrase) {
  const words = (phrase.match(/\S+/g) ?? []).map((word) => {
    const before = /^\d/.test(word) ? "(?<!\\d\\.?)" : "";
    const after = /\.\d+$/.test(word) ? "\\d*" : /\d$/.test(word) ? "(?!\\d)" : "";
    return before + word.replace(/\W/g, "\\$&") + after;
  });
  return new RegExp(words.join("\\W+"), "i");
}

/** Gives a function that clears the filter. */
function filterEvents(events, list) {
  const kinds = new Map([["all", () => true]]);
  for (const { type } of events) kinds.set(type === "aruco" ? "markers" : type, (event) => event.type === type);
  if (events.some((event) => event.ruling)) kinds.set("rulings", (event) => event.ruling);
  const search = find("#event-search");
  let chosen = "all";

  const apply = () => {
    const patterns = search.value.split(",").map(patternOf);
    const matches = (event) => patterns.every((pattern) => pattern.test(textOf(event)));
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

// The keyboard, anywhere on the page.

const LONG_STEP_SECONDS = 5;

function addKeys(cursor, tick, lists) {
  // A control that was reached with Tab keeps its own keys. One that was only clicked does not hold on to them.
  let isTabbing = true;
  addEventListener("pointerdown", () => (isTabbing = false));
  const actions = {
    " ": () => togglePlaying(),
    ArrowLeft: (event) => step(event.shiftKey ? -LONG_STEP_SECONDS : -tick),
    ArrowRight: (event) => step(event.shiftKey ? LONG_STEP_SECONDS : tick),
    ArrowUp: () => stepRows(-1),
    ArrowDown: () => stepRows(1),
  };
  const togglePlaying = () => {
    find("#play")?.click();
    return Boolean(find("#play"));
  };
  const step = (seconds) => {
    cursor.step(seconds);
    return true;
  };
  const stepRows = (direction) =>
    Object.values(lists).some((moments) => moments.list.contains(document.activeElement) && moments.step(direction));

  addEventListener("keydown", (event) => {
    const { key, target } = event;
    isTabbing ||= key === "Tab";
    if (event.ctrlKey || event.altKey || event.metaKey || target.matches("[type=search]")) return;
    if (isTabbing && target.matches(key === " " ? "button, summary, select" : "select")) return;
    if (actions[key]?.(event)) event.preventDefault();
  });
}

// The colours of the replay, and its two kinds of mark: thick lines and labels.

const COLOURS = {
  sky: "#0d1420",
  ground: "#1e293c",
  grid: "#2d3b53",
  bounds: "#64769a",
  obstacle: "#8796b1",
  agv: "#ffffff",
  base: "#e5484d",
  pad: "#ffd84d",
  target: "#ff5252",
  landing: "#ffd84d",
  decoy: "#ff9c38",
  reported: "#3ee089",
  links: ["#3ee089", "#ff9c38", "#ff5252"],
};

const ON_PAPER = { sky: "#ffffff", ground: "#f1f4f8", grid: "#d9dfe9", agv: "#141c2b" };

const vector = (xyz) => new THREE.Vector3(...xyz);
const isKnown = (point) => !Number.isNaN(point.x);
const flat = (color, more = {}) => new THREE.MeshBasicMaterial({ color, ...more });
const lit = (color, more = {}) => new THREE.MeshLambertMaterial({ color, ...more });
const geometryOf = (positions) =>
  new THREE.BufferGeometry().setAttribute("position", new THREE.BufferAttribute(positions, 3));

/** Draw it last and through everything, so that no building hides it. */
function onTop(object, order) {
  Object.assign(object.material, { depthTest: false, transparent: true });
  return Object.assign(object, { renderOrder: order });
}

/** Line segments of one width in pixels, refilled for each picture. Behind an obstacle they show faintly. */
class Strokes {
  constructor(scene, most, linewidth, opacity, hiddenOpacity = 0.3 * opacity) {
    this.points = new Float32Array(6 * most);
    this.colours = new Float32Array(6 * most);
    this.geometry = new THREE.LineSegmentsGeometry().setPositions(this.points).setColors(this.colours);
    for (const look of [{ opacity }, { opacity: hiddenOpacity, depthTest: false }]) {
      const style = { linewidth, vertexColors: true, transparent: true, depthWrite: false, ...look };
      const lines = new THREE.LineSegments2(this.geometry, new THREE.LineMaterial(style));
      scene.add(Object.assign(lines, { frustumCulled: false, renderOrder: 2 }));
    }
    this.clear();
  }

  clear() {
    this.geometry.instanceCount = 0;
    for (const name of ["instanceStart", "instanceColorStart"]) this.geometry.attributes[name].data.needsUpdate = true;
  }

  add(from, to, colour) {
    const offset = 6 * this.geometry.instanceCount;
    if (offset >= this.points.length || !(from.distanceToSquared(to) > 1e-8)) return;
    from.toArray(this.points, offset);
    to.toArray(this.points, offset + 3);
    colour.toArray(this.colours, offset);
    colour.toArray(this.colours, offset + 3);
    this.geometry.instanceCount++;
  }
}

/** Text over points of the scene. Labels that are added first win; one with no free place is left out. */
class Labels {
  #wanted = [];

  constructor(layer) {
    this.layer = layer;
  }

  /** The labels as they stand, onto a picture of the same size. */
  copyTo(context) {
    context.font = "600 12px sans-serif";
    for (const { x, y, text } of this.placed) {
      context.fillStyle = "#ffffffd0";
      context.fillRect(x, y, context.measureText(text).width + 10, 17);
      context.fillStyle = ON_PAPER.agv;
      context.fillText(text, x + 5, y + 13);
    }
  }

  add(text, point, colour, className = "") {
    if (isKnown(point)) this.#wanted.push({ text, point, colour, className });
  }

  draw(camera, width, height) {
    const taken = (this.placed = []);
    for (const { text, point, colour, className } of this.#wanted.splice(0)) {
      const seen = point.clone().project(camera);
      if (Math.max(Math.abs(seen.x), Math.abs(seen.y), Math.abs(seen.z)) > 1) continue;
      const wide = text.length * 6.4 + 10;
      const x = Math.min(Math.max(((seen.x + 1) * width - wide) / 2, 0), width - wide);
      const isFree = (y) => taken.every((box) => Math.abs(box.y - y) > 18 || box.x > x + wide || x > box.x + box.wide);
      const y = (className ? [-44, 24, -66] : [-28, 12]).map((lift) => ((1 - seen.y) * height) / 2 + lift).find(isFree);
      if (y === undefined) continue;
      const label = this.layer.children[taken.length] ?? this.layer.appendChild(element("span", ""));
      if (label.textContent !== text) label.textContent = text;
      label.className = className;
      label.style.cssText = `color: ${colour}; transform: translate(${Math.round(x)}px, ${Math.round(y)}px)`;
      taken.push({ x, y, wide, text });
    }
    while (this.layer.children.length > taken.length) this.layer.lastChild.remove();
  }
}

// What moves: the UAVs, the AGV, their trails and their links.

const TRAIL_SECONDS = 15;
const MOST_TRAIL_SEGMENTS = 1200;
const CROWD = 12;

function quadcopter() {
  const arm = (turn) => new THREE.BoxGeometry(0.9, 0.09, 0.07).rotateZ(turn);
  const rotor = (x, y) => new THREE.TorusGeometry(0.24, 0.055, 5, 14).translate(x, y, 0.04);
  const rotors = [-0.33, 0.33].flatMap((x) => [rotor(x, -0.33), rotor(x, 0.33)]);
  return THREE.mergeGeometries([new THREE.BoxGeometry(0.3, 0.3, 0.18), arm(Math.PI / 4), arm(-Math.PI / 4), ...rotors]);
}

function rover() {
  const cabin = new THREE.BoxGeometry(0.4, 0.4, 0.22).translate(0, 0, 0.22);
  return THREE.mergeGeometries([new THREE.BoxGeometry(0.9, 0.6, 0.24), cabin]);
}

class Swarm {
  constructor(scene, frames, { uavs, colours, replay }) {
    this.hidden = replay.hidden;
    this.frames = frames;
    this.names = [...uavs, "AGV", "base"];
    this.colours = [...uavs.map((name) => colours[name]), COLOURS.agv, "#ff9b9b"];
    this.tints = this.colours.map((colour) => new THREE.Color(colour));
    const crowded = uavs.length > CROWD;
    this.shownLinks = [true, !crowded, !crowded];
    this.linkTints = COLOURS.links.map((colour) => new THREE.Color(colour));
    const pairs = frames.linksAt(0).length;
    this.links = [
      [crowded ? 1 : 2.2, crowded ? 0.45 : 0.95],
      [1.2, 0.45],
      [1.2, 0.5],
    ].map((look) => new Strokes(scene, pairs, ...look));
    this.trails = new Strokes(scene, MOST_TRAIL_SEGMENTS + 2 * frames.nodes, 2, 0.85);
    this.plumbLines = new Strokes(scene, frames.nodes, 1, 0.4);
    const shape = quadcopter();
    this.bodies = this.names.slice(0, -1).map((name, node) => {
      const look = lit(this.colours[node], { emissive: this.colours[node], emissiveIntensity: 0.4 });
      return onTop(new THREE.Mesh(name === "AGV" ? rover() : shape, look), 6);
    });
    this.paths = crowded ? [] : this.bodies.map((_, node) => this.#wholePath(node));
    scene.add(...this.bodies, ...this.paths);
  }

  paint({ agv }) {
    const { color, emissive } = this.bodies.at(-1).material;
    for (const tint of [color, emissive, this.tints.at(-2), this.paths.at(-1)?.material.color]) tint?.set(agv);
  }

  /** Where a node was at a time and, with `atAnchor`, the point from which it linked. NaN if that is not known. */
  placeOf(name, time, atAnchor = false) {
    const node = this.names.indexOf(name);
    if (node < 0) return vector([NaN, NaN, NaN]);
    const place = this.frames.positionAt(time, node);
    return atAnchor ? place.add(this.frames.anchorOffset(this.frames.indexAt(time), node)) : place;
  }

  /** The evidence's `pinned` holds exact positions by name, which are finer than the frames. */
  update(time, { pinned, showsLinks }, sizeAt, labels) {
    const frame = this.frames.indexAt(time);
    this.places = this.names.map((name, node) => pinned.get(name) ?? this.frames.positionAt(time, node));
    this.trails.clear();
    this.plumbLines.clear();
    this.bodies.forEach((body, node) => {
      const place = this.places[node];
      body.visible = isKnown(place);
      if (!body.visible) return;
      body.position.copy(place);
      body.scale.setScalar(1.35 * sizeAt(place));
      this.paths[node]?.geometry.setDrawRange(0, frame + 1);
      this.plumbLines.add(place, place.clone().setZ(0), this.tints[node]);
      this.#drawTrail(node, this.frames.indexAt(time - TRAIL_SECONDS), frame);
    });
    this.#drawLinks(frame, showsLinks);
    const nodes = [...this.names.keys()];
    const isFirst = (node) => pinned.has(this.names[node]) || node === this.names.length - 2;
    for (const node of [...nodes.filter(isFirst), ...nodes.filter((node) => !isFirst(node))]) {
      const name = this.names[node];
      const isHidden = this.hidden.some(({ uav, start, end }) => uav === name && start <= time && time < end);
      labels.add(isHidden ? `${name}: near a pad, not shown` : name, this.places[node], this.colours[node]);
    }
  }

  #wholePath(node) {
    const known = this.frames.times.map((_, frame) => this.frames.position(frame, node));
    const first = known.find(isKnown) ?? new THREE.Vector3();
    const geometry = new THREE.BufferGeometry().setFromPoints(known.map((point) => (isKnown(point) ? point : first)));
    const path = new THREE.Line(
      geometry,
      new THREE.LineBasicMaterial({ color: this.colours[node], opacity: 0.3, transparent: true }),
    );
    return Object.assign(path, { renderOrder: 1, visible: known.some(isKnown) });
  }

  #drawTrail(node, first, last) {
    const stride = Math.max(Math.ceil(((last - first) * this.bodies.length) / MOST_TRAIL_SEGMENTS), 1);
    let ahead = this.places[node];
    for (let frame = last - (last % stride); frame >= first; frame -= stride) {
      const behind = this.frames.position(frame, node);
      this.trails.add(behind, ahead, this.tints[node]);
      ahead = behind;
    }
  }

  /** Links that are down would drown those of the evidence. */
  #drawLinks(frame, workingOnly) {
    const anchors = this.places.map((place, node) => this.frames.anchorOffset(frame, node).add(place));
    const statuses = this.frames.linksAt(frame);
    for (const strokes of this.links) strokes.clear();
    let pair = 0;
    anchors.forEach((from, source) => {
      for (const to of anchors.slice(source + 1)) {
        const status = statuses[pair++];
        if (this.shownLinks[status] && !(workingOnly && status))
          this.links[status].add(from, to, this.linkTints[status]);
      }
    });
  }
}

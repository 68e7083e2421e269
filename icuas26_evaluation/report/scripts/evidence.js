// Why a call was made, drawn into the scene: the link and what cut it, or a distance against its threshold.

const CAUSES = { range: 1, obstacle: 2 };
const MOST_CALLOUTS = 3;

class Evidence {
  constructor(scene, boxes) {
    this.boxes = boxes;
    this.group = new THREE.Group();
    this.strokes = new Strokes(scene, 64, 4, 1, 1);
    scene.add(this.group);
    this.show(null);
  }

  /** Gives the points that the camera should take in. */
  show(moment, placeOf) {
    for (const mesh of [...this.group.children]) {
      mesh.removeFromParent().geometry.dispose();
      mesh.material.dispose();
    }
    this.strokes.clear();
    Object.assign(this, { pinned: new Map(), callouts: new Map(), dots: [], points: [] });
    const findings = (moment?.findings ?? []).map((finding) =>
      finding.link ? this.#placed(finding, placeOf) : finding,
    );
    this.showsLinks = findings.some((finding) => finding.ends);
    for (const finding of findings) {
      if (finding.ends) this.#showLink(finding);
      else if (finding.position || finding.agent) this.#showPlace(finding, placeOf);
    }
    this.#showObstacles(findings.filter((finding) => finding.cause === "obstacle" && !finding.unseen));
    return this.points.filter(isKnown);
  }

  update(sizeAt, labels) {
    for (const [dot, size] of this.dots) dot.scale.setScalar(size * sizeAt(dot.position));
    for (const [text, point] of [...this.callouts].slice(0, MOST_CALLOUTS))
      labels.add(text, point, "#141c2b", "callout");
  }

  /** A link that comes without coordinates gets them from the replay. */
  #placed(finding, placeOf) {
    if (finding.ends) return finding;
    const [from, to] = finding.link.map((name) => placeOf(name, finding.time, true));
    const [ray, box, hit] = [
      new THREE.Ray(from, to.clone().sub(from).normalize()),
      new THREE.Box3(),
      new THREE.Vector3(),
    ];
    let [at, nearest] = [from.clone().lerp(to, 0.5), from.distanceTo(to)];
    for (let offset = 0; finding.cause === "obstacle" && offset < this.boxes.length; offset += 6) {
      box.min.fromArray(this.boxes, offset);
      box.max.fromArray(this.boxes, offset + 3);
      if (ray.intersectBox(box, hit) && hit.distanceTo(from) < nearest)
        [at, nearest] = [hit.clone(), hit.distanceTo(from)];
    }
    const unseen = finding.cause === "obstacle" && nearest === from.distanceTo(to);
    return { ...finding, ends: [from.toArray(), to.toArray()], position: at.toArray(), unseen };
  }

  #showLink({ ends, position, cause, measured, threshold, unseen }) {
    const [from, to, at] = [...ends, position].map(vector);
    const tint = (status) => new THREE.Color(COLOURS.links[status] ?? COLOURS.bounds);
    if (!isKnown(from) || !isKnown(to)) return;
    this.points.push(from, to);
    this.strokes.add(from, to, tint(cause ? CAUSES[cause] : 0));
    if (cause === "obstacle" && !unseen) this.#addDot(at, "#ffffff", 0.22);
    // As in the event's own words: the fewest decimals that tell the length from the range.
    const decimals = [2, 3].find((count) => measured === threshold || +measured?.toFixed(count) !== threshold) ?? 4;
    const length = `${measured?.toFixed(decimals)} m ${cause ? ">" : "≤"} ${threshold} m`;
    const range = measured == null ? `${cause ? "out of" : "in"} range` : length;
    const text = { obstacle: unseen ? "blocked" : "blocked here", silence: "silent" }[cause] ?? range;
    if (!this.callouts.has(text)) this.callouts.set(text, at);
  }

  /** Links are judged on the map, not on the mesh, so it is the map's boxes that light up. */
  #showObstacles(findings) {
    if (!findings.length) return;
    const [box, hit, cutting] = [new THREE.Box3(), new THREE.Vector3(), []];
    const tests = findings.map(({ ends, position }) => {
      const [from, to, at] = [...ends, position].map(vector);
      const ray = new THREE.Ray(from, to.clone().sub(from).normalize());
      return () =>
        box.distanceToPoint(at) < 0.3 || (ray.intersectBox(box, hit) && hit.distanceTo(from) <= to.distanceTo(from));
    });
    for (let offset = 0; offset < this.boxes.length; offset += 6) {
      box.min.fromArray(this.boxes, offset);
      box.max.fromArray(this.boxes, offset + 3);
      if (tests.some((isHit) => isHit())) cutting.push(...this.boxes.subarray(offset, offset + 6));
    }
    const look = lit(COLOURS.links[2], { emissive: "#5a1010", transparent: true, opacity: 0.6, depthWrite: false });
    this.group.add(Object.assign(solidOf(trianglesOfBoxes(cutting), look), { renderOrder: 1 }));
  }

  #showPlace({ time, agent, position, nearest, method, measured, threshold, unit = "" }, placeOf) {
    const place = position ? vector(position) : placeOf(agent, time);
    if (!isKnown(place)) return;
    if (agent) this.pinned.set(agent, place);
    this.points.push(place);
    if (method === "proximity") {
      const look = flat(COLOURS.links[measured <= threshold ? 2 : 1], { opacity: 0.25 });
      this.#add(new THREE.SphereGeometry(threshold, 32, 16), look, place);
    } else {
      this.#addDot(place, "#ffffff", 1.1, 0.18);
    }
    if (nearest) {
      this.points.push(vector(nearest));
      this.strokes.add(place, vector(nearest), new THREE.Color("#ffffff"));
      this.#addDot(vector(nearest), "#ffffff", 0.18);
    }
    if (measured == null) return;
    const against = threshold
      ? ` ${measured < threshold ? "<" : measured > threshold ? ">" : "="} ${threshold} ${unit}`
      : "";
    const text = method === "glitch" ? `${measured} jumps to the origin` : `${measured} ${unit}${against}`;
    this.callouts.set(text, nearest ? vector(nearest).lerp(place, 0.5) : place);
  }

  #addDot(place, colour, size, opacity = 1) {
    this.dots.push([this.#add(new THREE.SphereGeometry(1, 24, 12), flat(colour, { opacity }), place), size]);
  }

  #add(geometry, material, place) {
    const mesh = onTop(new THREE.Mesh(geometry, material), 3);
    mesh.position.copy(place);
    this.group.add(mesh);
    return mesh;
  }
}

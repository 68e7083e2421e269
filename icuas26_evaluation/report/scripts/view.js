// The camera and the picture. Nothing is drawn unless something has changed.

const FIELD_OF_VIEW = 30;
const GLYPH_PIXELS = 17;
const SMALLEST_GLYPH = 0.07;
const GLIDE_MILLISECONDS = 500;
const SMALL_ARENA = 30;
const PAPER_PIXELS = [760, 540];

class View {
  #requested = false;
  #glide = null;

  static async load(canvas, context, data, cursor) {
    const scene = new THREE.Scene();
    const frames = await Frames.load(data.replay, data.uavs.length + 2);
    const reach = frames.reach();
    const scenery = await Scenery.load(scene, data.replay, reach, data.lists.event);
    const notes = new Notes(scene, data.replay.notes);
    const parts = { scene, scenery, reach, cursor, notes, swarm: new Swarm(scene, frames, data) };
    return new View(canvas, context, parts);
  }

  constructor(canvas, context, parts) {
    Object.assign(this, parts, { canvas, labels: new Labels(find("#labels")) });
    this.evidence = new Evidence(this.scene, this.scenery.boxes);
    this.scenery.paint(COLOURS);
    this.renderer = new THREE.WebGLRenderer({ canvas, context });
    this.camera = new THREE.PerspectiveCamera(FIELD_OF_VIEW);
    this.camera.up.set(0, 0, 1);
    this.#addOrbit();
    this.#resize();
    new ResizeObserver(() => this.#resize()).observe(canvas);
    canvas.addEventListener("webglcontextrestored", () => this.redraw());
  }

  redraw() {
    if (!this.#requested) requestAnimationFrame((now) => this.#draw(now));
    this.#requested = true;
  }

  overview() {
    const { extent } = this.scenery;
    const size = extent.getSize(new THREE.Vector3());
    const flown = this.reach.clone().expandByScalar(8).intersect(extent);
    const { min, max } = Math.max(size.x, size.y) <= SMALL_ARENA || flown.isEmpty() ? extent : flown;
    const corners = [min.x, max.x].flatMap((x) => [min.y, max.y].map((y) => vector([x, y, 0])));
    const top = vector([(min.x + max.x) / 2, 0.15 * min.y + 0.85 * max.y, 0.8 * max.z]);
    // A narrow picture has height to spare, so it looks from higher up.
    this.#frame([...corners, top], vector([0.16, -1, this.camera.aspect > 1.3 ? 0.9 : 1.5]), 0.96, 0);
  }

  /** Move in on a node. While no moment is chosen, each picture then keeps it in the middle. */
  approach(name) {
    const place = this.swarm.placeOf(name, this.cursor.time);
    const surroundings = 8 + this.scenery.extent.getSize(new THREE.Vector3()).length() / 6;
    const [position, target] = this.#glide?.to ?? [this.camera.position, this.orbit.target];
    if (isKnown(place)) this.#frame([place], position.clone().sub(target), 1, surroundings);
  }

  /** The present view on white. It is copied at once, since a WebGL canvas prints black. */
  printOnto(picture) {
    const [width, height] = PAPER_PIXELS;
    this.#setSize(width, height, 2);
    if (this.#glide) this.#glide.start = -Infinity;
    for (const part of [this.scenery, this.swarm]) part.paint(ON_PAPER);
    this.#draw(0);
    const context = Object.assign(picture, { width: 2 * width, height: 2 * height }).getContext("2d");
    context.scale(2, 2);
    context.drawImage(this.canvas, 0, 0, width, height);
    this.labels.copyTo(context);
    for (const part of [this.scenery, this.swarm]) part.paint(COLOURS);
    this.#resize();
  }

  /** Draw a moment's evidence and turn the camera to it. */
  explain(moment) {
    const points = this.evidence.show(moment, (...what) => this.swarm.placeOf(...what));
    this.scenery.fade(points.length > 0);
    if (!points.length) return moment && this.overview();
    // From the side, a link or a distance shows its true length.
    const along = points.length > 1 ? points[1].clone().sub(points[0]).setZ(0) : new THREE.Vector3();
    const side = along.length() > 1e-3 ? vector([along.y, -along.x, 0]).normalize() : vector([0.25, -1, 0]);
    if (side.y > 0) side.negate();
    const isDistance = moment.findings.some((finding) => finding.nearest || finding.method === "proximity");
    const surroundings = isDistance ? 2.4 : 12 + this.scenery.extent.getSize(new THREE.Vector3()).length() / 12;
    this.#frame(points, side.setZ(1.1), 1.6, surroundings);
  }

  #addOrbit() {
    this.orbit = new THREE.OrbitControls(this.camera, this.canvas);
    Object.assign(this.orbit, { maxPolarAngle: Math.PI / 2, minDistance: 0.3, zoomToCursor: true });
    this.orbit.addEventListener("change", () => this.redraw());
    this.orbit.addEventListener("start", () => (this.#glide = this.framing = null));
    // The page must still scroll under the wheel and the thumb, until the replay is clicked.
    this.orbit.enableZoom = false;
    this.canvas.style.touchAction = "pan-y";
    this.canvas.addEventListener("pointerdown", () => (this.orbit.enableZoom = true));
    this.canvas.addEventListener("mouseleave", () => (this.orbit.enableZoom = false));
  }

  #resize() {
    const { clientWidth: width, clientHeight: height } = this.canvas;
    if (width && height) this.#setSize(width, height, Math.min(devicePixelRatio, 2));
  }

  #setSize(width, height, pixelRatio) {
    Object.assign(this, { width, height });
    this.renderer.setDrawingBufferSize(width, height, pixelRatio);
    this.camera.aspect = width / height;
    if (this.framing) this.#frame(...this.framing);
    this.redraw();
  }

  /** Look at the points from `direction`, from just far enough to see them all. */
  #frame(points, direction, margin, nearest) {
    const isFirst = !this.labels.placed;
    this.framing = [points, direction, margin, nearest];
    const target = new THREE.Box3().setFromPoints(points).getCenter(new THREE.Vector3());
    const back = direction.clone().normalize();
    const right = this.camera.up.clone().cross(back).normalize();
    const up = back.clone().cross(right);
    const slope = Math.tan((FIELD_OF_VIEW * Math.PI) / 360) / margin;
    const distances = points.map((point) => {
      const offset = point.clone().sub(target);
      return (
        offset.dot(back) + Math.max(Math.abs(offset.dot(right)) / this.camera.aspect, Math.abs(offset.dot(up))) / slope
      );
    });
    const distance = Math.max(nearest, ...distances);
    // Perspective enlarges what is near, so the middle of the points is not the middle of their picture.
    const heights = points
      .map((point) => point.clone().sub(target))
      .map((offset) => offset.dot(up) / (1 - offset.dot(back) / distance));
    target.addScaledVector(up, (Math.min(...heights) + Math.max(...heights)) / 3);
    const position = target.clone().addScaledVector(back, distance);
    const atOnce = isFirst || matchMedia("(prefers-reduced-motion: reduce)").matches;
    const from = [this.camera.position.clone(), this.orbit.target.clone()];
    this.#glide = { from, to: [position, target], start: atOnce ? -Infinity : performance.now() };
    this.redraw();
  }

  #draw(now) {
    if (this.#glide) {
      const { from, to, start } = this.#glide;
      const share = Math.min(Math.max((now - start) / GLIDE_MILLISECONDS, 0), 1);
      [this.camera.position, this.orbit.target].forEach((point, index) =>
        point.lerpVectors(from[index], to[index], 1 - (1 - share) ** 3),
      );
      this.orbit.update();
      if (share === 1) this.#glide = null;
    }
    const followed = this.swarm.placeOf(this.cursor.moment ? "" : this.cursor.followed, this.cursor.time);
    if (isKnown(followed)) {
      this.camera.position.add(followed.clone().sub(this.orbit.target));
      this.orbit.target.copy(followed);
      this.camera.updateMatrixWorld();
    }
    const distance = this.camera.position.distanceTo(this.orbit.target);
    Object.assign(this.camera, {
      near: distance / 50,
      far: 4 * distance + 2 * this.scenery.extent.getSize(new THREE.Vector3()).length(),
    });
    this.camera.updateProjectionMatrix();
    // A real Crazyflie would be smaller than a pixel in a city, so glyphs keep their size on the screen.
    const pixels = Math.min(GLYPH_PIXELS, this.width / 32);
    const perMetre = (2 * pixels * Math.tan((FIELD_OF_VIEW * Math.PI) / 360)) / this.height;
    const sizeAt = (point) => Math.max(perMetre * point.distanceTo(this.camera.position), SMALLEST_GLYPH);
    this.evidence.update(sizeAt, this.labels);
    this.swarm.update(this.cursor.time, this.evidence, sizeAt, this.labels);
    this.notes.update(this.cursor.time, sizeAt, this.labels);
    this.scenery.update(this.cursor.time, sizeAt, this.labels);
    this.renderer.render(this.scene, this.camera);
    this.labels.draw(this.camera, this.width, this.height);
    this.#requested = false;
    if (this.#glide) this.redraw();
  }
}

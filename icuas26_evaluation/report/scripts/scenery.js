// What does not move: ground, obstacles, base, pads and markers.

const CUBE_FACES = [0, 2, 3, 1, 4, 5, 7, 6, 0, 1, 5, 4, 2, 6, 7, 3, 0, 4, 6, 2, 1, 3, 7, 5];
const MOST_MARKERS_DRAWN = 300;

/** Boxes are rows of low and high corner. */
function trianglesOfBoxes(boxes) {
  const triangles = new Float32Array(boxes.length * 18);
  let used = 0;
  for (let box = 0; box < boxes.length; box += 6) {
    for (let face = 0; face < 24; face += 4) {
      for (const step of [0, 1, 2, 0, 2, 3]) {
        for (let axis = 0; axis < 3; axis++)
          triangles[used++] = boxes[box + axis + 3 * ((CUBE_FACES[face + step] >> axis) & 1)];
      }
    }
  }
  return triangles;
}

const cornersOf = ({ x_min, y_min, x_max, y_max }) => [x_min, y_min, x_max, y_max];

function solidOf(triangles, material) {
  const geometry = geometryOf(triangles);
  geometry.computeVertexNormals();
  return new THREE.Mesh(geometry, material);
}

class Scenery {
  static async load(scene, { site, boxes, triangles }, reach, events) {
    const world = { ...site, boxes: await floats(boxes), triangles: await floats(triangles) };
    return new Scenery(scene, world, reach, events);
  }

  constructor(scene, world, reach, events) {
    this.scene = scene;
    this.boxes = world.boxes;
    const [x1, y1, x2, y2] = cornersOf(world.bounds ?? world.base);
    this.extent = world.extent ? new THREE.Box3(...world.extent.map(vector)) : reach.clone().expandByScalar(1.5);
    this.extent.union(new THREE.Box3(vector([x1, y1, 0]), vector([x2, y2, 0])));
    this.#addGround(world.bounds);
    const triangles = world.triangles.length ? world.triangles : trianglesOfBoxes(world.boxes);
    this.obstacles = solidOf(
      triangles,
      lit(COLOURS.obstacle, { side: THREE.DoubleSide, transparent: true, forceSinglePass: true }),
    );
    // A ray passes through more faces of boxes than of a mesh.
    this.faintness = world.triangles.length ? 0.28 : 0.1;
    scene.add(this.obstacles);
    this.#addSquare(world.base, 0.01, COLOURS.base, 0.35);
    for (const pad of world.pads) this.#addSquare(pad.square, pad.height, COLOURS.pad, 0.9);
    this.#addMarkers(world.markers, events);
    const [sun, sky] = [
      new THREE.DirectionalLight("#ffffff", 1.7),
      new THREE.HemisphereLight("#dbe6ff", "#2b3750", 1.3),
    ];
    sun.position.set(-0.6, -0.55, 1);
    sky.position.set(0, 0, 1);
    scene.add(sun, sky);
  }

  paint({ sky, ground, grid }) {
    this.scene.background = new THREE.Color(sky);
    this.ground.material.color.set(ground);
    this.grid.material.color.set(grid);
  }

  /** While evidence is shown, the obstacles are see-through. */
  fade(faded) {
    Object.assign(this.obstacles.material, { opacity: faded ? this.faintness : 1, depthWrite: !faded });
  }

  update(time, sizeAt, labels) {
    for (const cube of this.markers) cube.scale.setScalar(0.45 * sizeAt(cube.position));
    for (const [id, { times, places, mesh }] of this.reports) {
      const place = places[lastUntil(times, time + 1e-6)];
      mesh.visible = Boolean(place);
      if (!place) continue;
      mesh.position.set(...place);
      mesh.scale.setScalar(0.42 * sizeAt(mesh.position));
      labels.add(`${id}`, mesh.position, COLOURS.reported);
    }
  }

  #addGround(bounds) {
    const { min, max } = this.extent;
    const ground = new THREE.Mesh(
      new THREE.PlaneGeometry(max.x - min.x, max.y - min.y),
      flat(COLOURS.ground, { depthWrite: false }),
    );
    ground.position.set((min.x + max.x) / 2, (min.y + max.y) / 2, 0);
    const step = 10 ** Math.floor(Math.log10(Math.max(max.x - min.x, max.y - min.y) / 4));
    const lines = [];
    for (let x = Math.ceil(min.x / step) * step; x <= max.x; x += step) lines.push(x, min.y, 0, x, max.y, 0);
    for (let y = Math.ceil(min.y / step) * step; y <= max.y; y += step) lines.push(min.x, y, 0, max.x, y, 0);
    const grid = new THREE.LineSegments(
      geometryOf(new Float32Array(lines)),
      new THREE.LineBasicMaterial({ color: COLOURS.grid }),
    );
    Object.assign(this, { ground, grid });
    this.scene.add(Object.assign(ground, { renderOrder: -1 }), grid);
    if (bounds) this.#addOutline(bounds, 0.01, COLOURS.bounds);
  }

  #addOutline(rectangle, z, color) {
    const [x1, y1, x2, y2] = cornersOf(rectangle);
    const corners = new Float32Array([x1, y1, z, x2, y1, z, x2, y2, z, x1, y2, z, x1, y1, z]);
    this.scene.add(new THREE.Line(geometryOf(corners), new THREE.LineBasicMaterial({ color })));
  }

  #addSquare(rectangle, z, colour, opacity) {
    const [x1, y1, x2, y2] = cornersOf(rectangle);
    const look = flat(colour, { opacity, transparent: true, depthWrite: false, side: THREE.DoubleSide });
    const square = new THREE.Mesh(new THREE.PlaneGeometry(x2 - x1, y2 - y1), look);
    square.position.set((x1 + x2) / 2, (y1 + y2) / 2, z);
    this.scene.add(Object.assign(square, { renderOrder: 1 }));
    this.#addOutline(rectangle, z, colour);
  }

  #addMarkers(markers, events) {
    const [cube, diamond] = [new THREE.BoxGeometry(), new THREE.OctahedronGeometry()];
    this.markers = markers.slice(0, MOST_MARKERS_DRAWN).map(({ type, position }) => {
      const mesh = onTop(
        new THREE.Mesh(cube, lit(COLOURS[type], { emissive: COLOURS[type], emissiveIntensity: 0.35 })),
        4,
      );
      mesh.position.set(...position);
      this.scene.add(mesh);
      return mesh;
    });
    this.reports = new Map();
    for (const { marker, ruling, time, findings } of events) {
      if (marker === undefined || ruling === "struck" || !findings[0]?.position) continue;
      if (!this.reports.has(marker) && this.reports.size < MOST_MARKERS_DRAWN) {
        const mesh = onTop(
          new THREE.Mesh(diamond, lit(COLOURS.reported, { emissive: COLOURS.reported, emissiveIntensity: 0.35 })),
          5,
        );
        this.reports.set(marker, { times: [], places: [], mesh });
        this.scene.add(mesh);
      }
      this.reports.get(marker)?.times.push(time);
      this.reports.get(marker)?.places.push(findings[0].position);
    }
  }
}

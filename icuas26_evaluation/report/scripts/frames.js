// The recording's frames. The nodes are the UAVs, the AGV and the base; pairs come in the referee's order.

const floats = async (text) => new Float32Array(await unpack(text).arrayBuffer());

class Frames {
  static async load(packed, nodes) {
    const [positions, offsets] = [await floats(packed.positions), await floats(packed.anchor_offsets)];
    const links = new Uint8Array(await unpack(packed.links).arrayBuffer());
    return Object.assign(new Frames(), { nodes, times: packed.times, positions, offsets, links });
  }

  indexAt(time) {
    return Math.max(lastUntil(this.times, time + 1e-6), 0);
  }

  /** NaN for a node that has not been heard. */
  position(frame, node) {
    return new THREE.Vector3().fromArray(this.positions, 3 * (frame * this.nodes + node));
  }

  /** From a node's position to the point from which it links. */
  anchorOffset(frame, node) {
    return new THREE.Vector3().fromArray(this.offsets, 3 * (frame * this.nodes + node));
  }

  positionAt(time, node) {
    const frame = this.indexAt(time);
    const [here, step] = [this.position(frame, node), this.times[frame + 1] - this.times[frame]];
    return step > 0 ? here.lerp(this.position(frame + 1, node), Math.max(time - this.times[frame], 0) / step) : here;
  }

  linksAt(frame) {
    const pairs = (this.nodes * (this.nodes - 1)) / 2;
    return this.links.subarray(frame * pairs, (frame + 1) * pairs);
  }

  /** The box around everywhere that a node has been. */
  reach() {
    const [box, point] = [new THREE.Box3(), new THREE.Vector3()];
    for (let offset = 0; offset < this.positions.length; offset += 3) {
      if (isKnown(point.fromArray(this.positions, offset))) box.expandByPoint(point);
    }
    return box;
  }
}

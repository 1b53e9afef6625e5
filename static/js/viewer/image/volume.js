/**
 * Fetching slices, nearest to the one in view first, within a fixed amount of memory. Of a series too large for
 * that, only the slices near the one in view are kept whole, and all of them at a lower resolution.
 */

import { API, isLocked } from "../../shared/api.js";

const BUDGET_BYTES = 512 * 2 ** 20;
const REQUEST_BYTES = 4 * 2 ** 20;
// Browsers open six connections to a server; the rest are left for the slice in view, and for saving.
const AT_ONCE = 3;
const RETRY_MS = 1500;

export class Volume {
  /** @type {(Int16Array | undefined)[]} */
  whole = [];
  /** @type {Set<number>} */
  #loading = new Set();
  #requests = 0;
  #inView = -1;
  #arrived = 0;
  #isStopped = false;
  #spare;

  /** @param {Series} series @param {(share: number) => void} onArrival */
  constructor({ id, shape: [count, rows, columns], pixels_dropped_at }, onArrival) {
    this.#isStopped = Boolean(pixels_dropped_at);
    this.id = id;
    this.count = count;
    this.rows = rows;
    this.columns = columns;
    this.onArrival = onArrival;
    const sliceBytes = 2 * rows * columns;
    const fits = count * sliceBytes <= BUDGET_BYTES;
    /** How many pixels of a row make one of a reduced slice. */
    this.stride = fits ? 1 : Math.ceil(Math.sqrt((2 * count * sliceBytes) / BUDGET_BYTES));
    /** @type {(Int16Array | undefined)[]} */
    this.reduced = [];
    this.reach = fits ? count : Math.floor(BUDGET_BYTES / 4 / sliceBytes);
    this.#spare = new Uint8Array(sliceBytes);
    this.batch = Math.min(16, Math.ceil(REQUEST_BYTES / sliceBytes));
  }

  /** @param {number} z */
  lookAt(z) {
    if (z === this.#inView) return;
    this.#inView = z;
    if (this.#wants(z) && this.#requests <= AT_ONCE) this.#fetch(z, 1);
    else this.#fetchMore();
  }

  /** Of one that is no longer shown. */
  stop() {
    this.#isStopped = true;
  }

  /** @param {number[]} voxel */
  hu([x, y, z]) {
    return this.whole[z]?.[y * this.columns + x];
  }

  /** @param {number} z */
  #wants(z) {
    const isNear = Math.abs(z - this.#inView) <= this.reach;
    return !this.#isStopped && !isLocked() && z >= 0 && z < this.count && !this.#loading.has(z) && !(isNear ? this.whole : this.reduced)[z];
  }

  #fetchMore() {
    for (let away = 0; away < this.count && this.#requests < AT_ONCE; away++) {
      for (const way of [-1, 1]) {
        const nearest = this.#inView + way * away;
        let count = 0;
        while (count < this.batch && this.#wants(nearest + way * count)) count++;
        if (count && this.#requests < AT_ONCE) this.#fetch(way > 0 ? nearest : nearest - count + 1, count);
      }
    }
  }

  /** @param {number} first @param {number} count */
  async #fetch(first, count) {
    const wanted = Array.from({ length: count }, (_, i) => first + i);
    for (const z of wanted) this.#loading.add(z);
    this.#requests++;
    try {
      const response = await fetch(`${API}/series/${this.id}/slices/${first}?count=${count}`);
      const [bytes, size] = [await response.arrayBuffer(), 2 * this.rows * this.columns];
      if (!response.ok || bytes.byteLength !== count * size) throw new Error(response.statusText);
      wanted.forEach((z, i) => this.#keep(z, joinBytes(new Uint8Array(bytes, i * size, size), this.#spare)));
      this.whole.forEach((_, z) => Math.abs(z - this.#inView) > this.reach && delete this.whole[z]);
      this.onArrival(this.#arrived / this.count);
      // The first image gets drawn before the rest compete with it.
      if (this.#arrived === 1) await new Promise((drawn) => requestAnimationFrame(() => setTimeout(drawn)));
    } catch {
      await new Promise((wake) => setTimeout(wake, RETRY_MS));
    }
    for (const z of wanted) this.#loading.delete(z);
    this.#requests--;
    this.#fetchMore();
  }

  /** @param {number} z @param {Int16Array} hu */
  #keep(z, hu) {
    this.whole[z] = hu;
    if (this.reduced[z]) return;
    this.reduced[z] = this.stride === 1 ? hu : averaged(hu, this.rows, this.columns, this.stride);
    this.#arrived++;
  }
}

/**
 * A slice comes as all its low bytes and then all its high bytes. They are joined where they lie, since fresh memory is slow.
 * @param {Uint8Array} bytes @param {Uint8Array} spare
 */
function joinBytes(bytes, spare) {
  const count = bytes.length >> 1;
  const hu = new Int16Array(bytes.buffer, bytes.byteOffset, count);
  spare.set(bytes);
  for (let i = 0; i < count; i++) hu[i] = spare[i] | (spare[i + count] << 8);
  return hu;
}

/** Over squares of pixels; those left over at the right and bottom are dropped. @param {Int16Array} hu @param {number} rows @param {number} columns @param {number} stride */
function averaged(hu, rows, columns, stride) {
  const [high, wide] = [Math.floor(rows / stride), Math.floor(columns / stride)];
  const means = new Int16Array(high * wide);
  for (let y = 0; y < high; y++) {
    for (let x = 0; x < wide; x++) {
      let sum = 0;
      for (let down = 0; down < stride; down++) {
        for (let i = (y * stride + down) * columns + x * stride, end = i + stride; i < end; i++) sum += hu[i];
      }
      means[y * wide + x] = sum / (stride * stride);
    }
  }
  return means;
}

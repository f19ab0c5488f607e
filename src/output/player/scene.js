// Drawing one frame. html.c writes the data, and png.c has the same colours.

/** @typedef {{title: string, dim: number, every: number, species: string[], metrics: string[]}} Run */
/**
 * @typedef {object} Frame
 * @property {number} step
 * @property {number} agents
 * @property {number} stride every how many cells of a lattice are shown; 0 in continuous space
 * @property {number[]} size of the space that is shown
 * @property {(number | null)[]} metrics
 * @property {Element} source whose text is the agents or the cells, in base 64
 */
/** @typedef {{zoom: number, x: number, y: number, yaw: number, pitch: number}} Camera */
/** @typedef {CanvasRenderingContext2D} Pen */

const PALETTE = [
  [255, 105, 97], [86, 180, 233], [240, 228, 66], [204, 121, 217],
  [80, 220, 160], [255, 170, 60], [200, 200, 200], [130, 130, 255],
];
const NIGHT = [13, 17, 28], GRASS = [30, 84, 54], HUES = 24;

/** @param {number} species */
const speciesColour = (species) => PALETTE[species % PALETTE.length];

/** @param {number} hue below HUES */
function headingColour(hue) {
  const x = Math.cos((2 * Math.PI * hue) / HUES), y = Math.sin((2 * Math.PI * hue) / HUES);
  return [165 + 90 * x, 165 - 45 * x + 78 * y, 165 - 45 * x - 78 * y];
}

/**
 * Matches a canvas's pixels to its size on the screen.
 * @param {HTMLCanvasElement} canvas
 */
function penFor(canvas) {
  const width = Math.round(canvas.clientWidth * devicePixelRatio);
  const height = Math.round(canvas.clientHeight * devicePixelRatio);
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  const pen = /** @type {Pen} */ (canvas.getContext("2d"));
  pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  pen.clearRect(0, 0, canvas.clientWidth, canvas.clientHeight);
  return pen;
}

/** @param {Frame} frame */
function bytesOf(frame) {
  const text = atob(frame.source.textContent ?? ""), bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  return bytes;
}

/** @param {Pen} pen @param {Frame} frame @param {Uint8Array} cells @param {number} scale */
function drawLattice(pen, frame, cells, scale) {
  const [width, height] = frame.size, across = Math.ceil(width / frame.stride);
  const image = new ImageData(across, cells.length / across);
  cells.forEach((kind, i) => {
    const colour = kind > 1 ? speciesColour(kind - 2) : kind ? GRASS : NIGHT;
    for (let channel = 0; channel < 4; channel++) image.data[4 * i + channel] = colour[channel] ?? 255;
  });
  const sheet = Object.assign(document.createElement("canvas"), { width: across, height: image.height });
  sheet.getContext("2d")?.putImageData(image, 0, 0);
  pen.imageSmoothingEnabled = scale * frame.stride < 1;
  pen.drawImage(sheet, (-width * scale) / 2, (-height * scale) / 2, width * scale, height * scale);
}

/** @param {Pen} pen @param {number[][]} axes for each axis of the box, its length on the screen */
function drawEdges(pen, axes) {
  const path = new Path2D();
  /** @param {number} corner a bit for each axis @param {number} way */
  const at = (corner, way) => axes.reduce((sum, axis, i) => sum + axis[way] * (((corner >> i) & 1) - 0.5), 0);
  for (let corner = 0; corner < 1 << axes.length; corner++)
    for (let i = 0; i < axes.length; i++) {
      path.moveTo(at(corner, 0), at(corner, 1));
      path.lineTo(at(corner | (1 << i), 0), at(corner | (1 << i), 1));
    }
  pen.strokeStyle = "#323c58";
  pen.stroke(path);
}

/**
 * Darts are gathered into short paths of one colour: both single fills and long paths are slow.
 * @param {Pen} pen @param {Run} run @param {Uint8Array} bytes
 * @param {number[][]} units for each axis, the direction on the screen
 * @param {number[][]} axes as for drawEdges
 * @param {number} length of a dart
 */
function drawDarts(pen, run, bytes, units, axes, length) {
  /** @type {number[][]} */
  const darts = Array.from({ length: HUES }, () => []);
  for (let at = 0; at < bytes.length; at++) {
    let x = 0, y = 0, dx = 0, dy = 0;
    for (let i = 0; i < run.dim; i++, at += 3) {
      const place = (bytes[at] + 256 * bytes[at + 1]) / 65535 - 0.5, heading = bytes[at + 2] - 128;
      x += place * axes[i][0];
      y += place * axes[i][1];
      dx += heading * units[i][0];
      dy += heading * units[i][1];
    }
    const angle = Math.atan2(dy, dx);
    const colour = run.species.length ? bytes[at] : (Math.round((angle * HUES) / (2 * Math.PI)) + HUES) % HUES;
    darts[colour].push(x, y, (Math.cos(angle) * length) / 2, (Math.sin(angle) * length) / 2);
  }
  darts.forEach((list, colour) => {
    pen.fillStyle = `rgb(${run.species.length ? speciesColour(colour) : headingColour(colour)})`;
    for (let first = 0; first < list.length; first += 32) {
      pen.beginPath();
      for (let i = first; i < Math.min(first + 32, list.length); i += 4) {
        const x = list[i], y = list[i + 1], dx = list[i + 2], dy = list[i + 3];
        pen.moveTo(x + dx, y + dy);
        pen.lineTo(x - dx - 0.5 * dy, y - dy + 0.5 * dx);
        pen.lineTo(x - dx + 0.5 * dy, y - dy - 0.5 * dx);
      }
      pen.fill();
    }
  });
}

/**
 * @param {HTMLCanvasElement} canvas @param {Run} run @param {Frame} frame @param {Camera} camera
 * @returns {number} how many agents the frame holds of all that there were
 */
function drawScene(canvas, run, frame, camera) {
  const pen = penFor(canvas), bytes = bytesOf(frame), { clientWidth: width, clientHeight: height } = canvas;
  const cos = Math.cos(camera.yaw), sin = Math.sin(camera.yaw), rise = Math.sin(camera.pitch);
  const units = run.dim === 3 ? [[cos, sin * rise], [-sin, cos * rise], [0, Math.cos(camera.pitch)]] : [[1, 0], [0, 1]];
  const fit = run.dim === 3
    ? Math.min(width, height) / Math.hypot(...frame.size)
    : 0.95 * Math.min(width / frame.size[0], height / frame.size[1]);
  const scale = fit * camera.zoom, axes = units.map((unit, i) => unit.map((part) => part * frame.size[i] * scale));
  const shown = frame.stride ? frame.agents : bytes.length / (3 * run.dim + 1);
  pen.translate(width / 2 + camera.x, height / 2 + camera.y);
  pen.scale(1, -1);
  if (frame.stride) drawLattice(pen, frame, bytes, scale);
  drawEdges(pen, axes);
  const spacing = scale * Math.sqrt((frame.size[0] * frame.size[1]) / (shown + 1));
  if (!frame.stride) drawDarts(pen, run, bytes, units, axes, Math.min(Math.max(0.8 * spacing, 3), 18));
  return shown;
}

// Zooming, panning and turning the scene, by mouse, touch and keyboard.

/**
 * `x` and `y` are in pixels.
 * @typedef {{zoom: number, x: number, y: number, yaw: number, pitch: number}} Camera
 */

/** @type {Camera} */
const HOME = { zoom: 1, x: 0, y: 0, yaw: 0.52, pitch: 0.44 };

/**
 * What is at (x, y) from the scene's centre stays there.
 * @param {Camera} camera @param {number} factor @param {number} x @param {number} y
 */
function zoomAt(camera, factor, x, y) {
  const zoom = clamp(camera.zoom * factor, 0.5, 200);
  camera.x = x + ((camera.x - x) * zoom) / camera.zoom;
  camera.y = y + ((camera.y - y) * zoom) / camera.zoom;
  camera.zoom = zoom;
}

/** @param {Camera} camera @param {boolean} turns or else pans @param {number} dx @param {number} dy */
function drag(camera, turns, dx, dy) {
  if (turns) {
    camera.yaw += dx / 150;
    camera.pitch = clamp(camera.pitch + dy / 150, -Math.PI / 2, Math.PI / 2);
  } else {
    camera.x += dx;
    camera.y += dy;
  }
}

/**
 * One pointer drags. Two pinch, and pan with their midpoint.
 * @param {Camera} camera @param {boolean} is3d @param {() => void} changed
 */
function steerByPointers(camera, is3d, changed) {
  const scene = element("scene");
  /** @type {Map<number, {x: number, y: number}>} */
  const pointers = new Map();
  /** @param {MouseEvent} event */
  const fromCentre = (event) => ({ x: event.offsetX - scene.clientWidth / 2, y: event.offsetY - scene.clientHeight / 2 });
  scene.onpointerdown = (event) => {
    pointers.set(event.pointerId, fromCentre(event));
    scene.setPointerCapture(event.pointerId);
  };
  scene.onpointerup = scene.onpointercancel = (event) => pointers.delete(event.pointerId);
  scene.onpointermove = (event) => {
    const before = pointers.get(event.pointerId), now = fromCentre(event);
    if (!before) return;
    const other = [...pointers.values()].find((pointer) => pointer !== before);
    pointers.set(event.pointerId, now);
    if (other) {
      const spread = Math.hypot(now.x - other.x, now.y - other.y) / Math.max(Math.hypot(before.x - other.x, before.y - other.y), 1);
      drag(camera, false, (now.x - before.x) / 2, (now.y - before.y) / 2);
      zoomAt(camera, spread, (now.x + other.x) / 2, (now.y + other.y) / 2);
    } else {
      drag(camera, is3d && !event.shiftKey, now.x - before.x, now.y - before.y);
    }
    changed();
  };
  scene.onwheel = (event) => {
    event.preventDefault();
    const { x, y } = fromCentre(event);
    zoomAt(camera, Math.exp(-event.deltaY / 500), x, y);
    changed();
  };
}

/** @param {Camera} camera @param {boolean} is3d @returns {Record<string, () => void>} what each key does */
function cameraKeys(camera, is3d) {
  const STRIDE = 40, zoomIn = () => zoomAt(camera, 1.25, 0, 0);
  const turning = {
    q: () => drag(camera, true, STRIDE, 0),
    e: () => drag(camera, true, -STRIDE, 0),
    r: () => drag(camera, true, 0, STRIDE),
    f: () => drag(camera, true, 0, -STRIDE),
  };
  return {
    "+": zoomIn,
    "=": zoomIn,
    "-": () => zoomAt(camera, 0.8, 0, 0),
    0: () => Object.assign(camera, HOME),
    w: () => drag(camera, false, 0, STRIDE),
    a: () => drag(camera, false, STRIDE, 0),
    s: () => drag(camera, false, 0, -STRIDE),
    d: () => drag(camera, false, -STRIDE, 0),
    ...(is3d ? turning : {}),
  };
}

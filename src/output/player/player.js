// The controls and the plots of a replay. The page puts scene.js before this, in one module.

const FRAMES_PER_SECOND = 24;
const HOME = { zoom: 1, x: 0, y: 0, yaw: 0.52, pitch: 0.44 };

/** @param {string} id */
const element = (id) => /** @type {HTMLInputElement & HTMLCanvasElement} */ (document.getElementById(id));

/** @param {number | null} value */
const format = (value) => value?.toLocaleString("en", Math.abs(value) < 100 ? { maximumSignificantDigits: 3 } : { maximumFractionDigits: 0 }) ?? "–";

/** A frame that a crash cut short is left out. @returns {Frame[]} */
function readFrames() {
  return [...document.querySelectorAll("script.frame")].flatMap((script) => {
    try {
      return [{ ...JSON.parse(script.textContent ?? ""), source: script.previousElementSibling }];
    } catch {
      return [];
    }
  });
}

/** @param {string} text @param {string} colour */
function addToLegend(text, colour) {
  const entry = document.createElement("span"), swatch = document.createElement("i");
  swatch.style.background = colour;
  entry.append(swatch, text);
  element("legend").append(entry);
}

/**
 * @param {string} name @param {(number | null)[]} values
 * @returns {(now: number) => void} draws the plot with this frame marked
 */
function addPlot(name, values) {
  const figure = document.createElement("figure"), caption = document.createElement("figcaption");
  const canvas = document.createElement("canvas"), reading = document.createElement("b");
  caption.append(name, reading);
  figure.append(caption, canvas);
  element("plots").append(figure);
  const known = values.flatMap((value) => (value === null ? [] : [value]));
  const low = Math.min(0, ...known), high = Math.max(low + 1e-9, ...known);
  return (now) => {
    const pen = penFor(canvas), { clientWidth: width, clientHeight: height } = canvas;
    for (const [end, colour] of /** @type {[number, string][]} */ ([[values.length, "#3a4568"], [now + 1, "#56b4e9"]])) {
      pen.beginPath();
      values.slice(0, end).forEach((value, i) => {
        if (value === null) return;
        pen.lineTo(6 + ((width - 12) * i) / Math.max(values.length - 1, 1), height - 6 - ((height - 22) * (value - low)) / (high - low));
      });
      Object.assign(pen, { strokeStyle: colour, lineWidth: 2, lineJoin: "round" }).stroke();
    }
    Object.assign(pen, { fillStyle: "#9aa6c0", font: "11px system-ui, sans-serif" });
    pen.fillText(`${format(low)} to ${format(high)}`, 6, 12);
    reading.textContent = format(values[now]);
  };
}

/** @param {Camera} camera @param {boolean} turns @param {() => void} changed */
function steerCamera(camera, turns, changed) {
  const scene = element("scene");
  scene.onpointerdown = (event) => scene.setPointerCapture(event.pointerId);
  scene.onpointermove = (event) => {
    if (!event.buttons) return;
    if (turns && !event.shiftKey) {
      camera.yaw += event.movementX / 150;
      camera.pitch = Math.max(-1.57, Math.min(1.57, camera.pitch + event.movementY / 150));
    } else {
      camera.x += event.movementX;
      camera.y += event.movementY;
    }
    changed();
  };
  scene.onwheel = (event) => {
    event.preventDefault();
    const zoom = Math.max(0.5, Math.min(200, camera.zoom * Math.exp(-event.deltaY / 500)));
    const x = event.offsetX - scene.clientWidth / 2, y = event.offsetY - scene.clientHeight / 2;
    camera.x = x + ((camera.x - x) * zoom) / camera.zoom; // what is under the pointer stays there
    camera.y = y + ((camera.y - y) * zoom) / camera.zoom;
    camera.zoom = zoom;
    changed();
  };
  element("reset").onclick = () => {
    Object.assign(camera, HOME);
    changed();
  };
}

/** @param {Run} run @param {Frame} frame @param {number} shown */
function describe(run, frame, shown) {
  const every = run.every > 1 ? `, a frame every ${format(run.every)}` : "";
  element("facts").textContent = `${format(frame.agents)} agents · step ${frame.step.toLocaleString("en")}${every}`;
  element("sample").textContent =
    shown < frame.agents ? `Showing a sample of ${format(shown)} agents.`
    : frame.stride > 1 ? `Showing a sample of 1 cell in ${frame.stride ** 2}.` : "";
}

/** @param {Run} run @param {Frame[]} frames */
function play(run, frames) {
  const camera = { ...HOME }, scrub = element("scrub");
  const plots = run.metrics.map((name, i) => addPlot(name, frames.map((frame) => frame.metrics[i])));
  let playing = true, position = 0, drawn = -1, lastTime = performance.now();
  const draw = () => {
    drawn = Math.floor(position);
    describe(run, frames[drawn], drawScene(element("scene"), run, frames[drawn], camera));
    plots.forEach((plot) => plot(drawn));
    scrub.value = String(drawn);
    element("play").textContent = playing ? "Pause" : "Play";
  };
  /** @param {boolean} goOn @param {number} to */
  const seek = (goOn, to) => {
    playing = goOn;
    position = Math.max(0, Math.min(frames.length - 1, to));
    draw();
  };
  /** @param {number} time */
  const tick = (time) => {
    const elapsed = Math.max(0, Math.min(time - lastTime, 250)) / 1000;
    if (playing) position = (position + elapsed * FRAMES_PER_SECOND * Number(element("speed").value)) % frames.length;
    lastTime = time;
    if (Math.floor(position) !== drawn) draw();
    requestAnimationFrame(tick);
  };
  scrub.max = String(frames.length - 1);
  scrub.oninput = () => seek(false, Number(scrub.value));
  element("play").onclick = () => seek(!playing, position);
  document.onkeydown = (event) => {
    if (event.target !== document.body) return;
    if (event.key === " ") seek(!playing, position);
    if (event.key === "ArrowLeft" || event.key === "ArrowRight") seek(false, drawn + (event.key === "ArrowLeft" ? -1 : 1));
  };
  addEventListener("resize", () => draw());
  steerCamera(camera, run.dim === 3, () => (drawn = -1));
  const asked = /^#step=(\d+)$/.exec(location.hash);
  if (asked) seek(false, frames.filter((frame) => frame.step < Number(asked[1])).length);
  tick(lastTime);
}

function start() {
  /** @type {Run} */
  const run = JSON.parse(document.querySelector("script.run")?.textContent ?? ""), frames = readFrames();
  document.title = `${run.title} · Skein`;
  element("title").textContent = run.title;
  element("help").textContent = `Scroll to zoom, drag to ${run.dim === 3 ? "turn, shift-drag to pan" : "pan"}. Space plays; the arrow keys step.`;
  run.species.forEach((name, i) => addToLegend(name, `rgb(${speciesColour(i)})`));
  if (!run.species.length && !frames[0]?.stride) {
    const wheel = [6, 0, 18, 12, 6].map((hue) => `rgb(${headingColour(hue)})`);
    addToLegend("colour shows heading", `conic-gradient(${wheel})`);
  }
  if (frames.length) play(run, frames);
}

start();

// Playing and seeking. The page runs this script last.

const FRAMES_PER_SECOND = 24;

/**
 * These keys work wherever the focus is. Tab, Enter and the up and down arrows are left to the controls.
 * @param {Record<string, () => void>} actions @param {() => void} changed
 */
function bindKeys(actions, changed) {
  addEventListener("keydown", (event) => {
    const action = actions[event.key.length === 1 ? event.key.toLowerCase() : event.key];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
    changed();
  });
  // Some browsers press the focused button when space is released.
  addEventListener("keyup", (event) => event.key === " " && event.preventDefault());
}

/** @param {Run} run @param {Frame[]} frames */
function play(run, frames) {
  const camera = { ...HOME }, scrub = element("scrub"), lastFrame = frames.length - 1;
  let playing = !matchMedia("(prefers-reduced-motion: reduce)").matches;
  let position = 0; // among the frames, with a fraction
  let drawn = -1; // the frame that is on the screen; -1 if it must be drawn again
  let lastTime = performance.now();

  const redraw = () => (drawn = -1);
  /** @param {number} index */
  const pauseAt = (index) => {
    playing = false;
    position = clamp(index, 0, lastFrame);
    draw();
  };
  /** @param {number} step */
  const seek = (step) => pauseAt(frameNear(frames, step));
  const toggle = () => {
    playing = !playing;
    draw();
  };
  const followAddress = () => {
    const asked = /^#step=(\d+)$/.exec(location.hash);
    if (asked) seek(Number(asked[1]));
  };

  const parts = [...run.metrics.map((_, metric) => addPlot(run, frames, metric, seek)), addParameters(run, frames[0])];
  const draw = () => {
    drawn = Math.floor(position);
    const frame = frames[drawn];
    showFacts(frames, drawn, drawScene(element("scene"), run, frame, camera));
    showLegend(run, frame);
    parts.forEach((show) => show(frame));
    scrub.value = String(frame.step);
    element("play").textContent = playing ? "Pause" : "Play";
  };
  /** @param {number} time */
  const tick = (time) => {
    const seconds = clamp(time - lastTime, 0, 250) / 1000;
    if (playing) position = (position + seconds * FRAMES_PER_SECOND * Number(element("speed").value)) % frames.length;
    lastTime = time;
    if (Math.floor(position) !== drawn) draw();
    requestAnimationFrame(tick);
  };

  Object.assign(scrub, { min: frames[0].step, max: frames[lastFrame].step });
  scrub.oninput = () => seek(Number(scrub.value));
  element("play").onclick = toggle;
  const keys = {
    ...cameraKeys(camera, run.dim === 3),
    " ": toggle,
    ArrowLeft: () => pauseAt(Math.floor(position) - 1),
    ArrowRight: () => pauseAt(Math.floor(position) + 1),
    Home: () => pauseAt(0),
    End: () => pauseAt(lastFrame),
  };
  bindKeys(keys, redraw);
  element("reset").onclick = () => {
    Object.assign(camera, HOME);
    redraw();
  };
  steerByPointers(camera, run.dim === 3, redraw);
  addEventListener("resize", redraw);
  addEventListener("hashchange", followAddress);
  followAddress();
  tick(lastTime);
}

function start() {
  /** @type {Run} */
  const run = readJson(document.querySelector("script.run"));
  const frames = readFrames(run);
  document.documentElement.className = run.theme.name;
  document.title = `${run.title} · Skein`;
  element("title").textContent = run.title;
  element("summary").textContent = run.summary;
  element("help").textContent =
    "Space plays, ← and → step, Home and End jump. Scroll, pinch, + or − to zoom. " +
    (run.dim === 3 ? "Drag, or Q, E, R and F, to turn. Shift-drag, two fingers, or W, A, S and D, to pan." : "Drag, or W, A, S and D, to pan.") +
    " 0 resets the view. Click a plot to go to that step.";
  if (frames.length) play(run, frames);
}

start();

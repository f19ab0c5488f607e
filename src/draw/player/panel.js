// The panel beside the scene: the facts, the legend, the plots and the parameters.

/** @param {number | null | undefined} value */
function format(value) {
  if (value === null || value === undefined) return "–";
  const size = Math.abs(value);
  if (size >= 1e12 || (size > 0 && size < 1e-4)) return value.toExponential(2);
  return value.toLocaleString("en", size < 100 ? { maximumSignificantDigits: 3 } : { maximumFractionDigits: 0 });
}

/**
 * Strings stay text.
 * @param {string} tag @param {(string | Node)[]} children
 */
function make(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

/** @param {Frame[]} frames @param {number} index @param {number} shown how many agents are drawn */
function showFacts(frames, index, shown) {
  const frame = frames[index], gap = frames.length > 3 ? frames[2].step - frames[1].step : 0;
  const facts = [`step ${format(frame.step)} of ${format(frames[frames.length - 1].step)}`, `${format(frame.agents)} agents`];
  if (frame.seed) facts.push(`seed ${frame.seed}`);
  if (gap > 1) facts.push(`a frame every ${format(gap)} steps`);
  element("facts").textContent = facts.join(" · ");
  const notices = [];
  if (shown < frame.agents) notices.push(`Showing a sample of ${format(shown)} agents.`);
  if (frame.stride > 1) notices.push(`Showing a sample of 1 cell in ${frame.stride ** 2}.`);
  if (frame.field && frame.field.stride > 1) notices.push(`The field is averaged over ${frame.field.stride} × ${frame.field.stride} cells.`);
  element("sample").textContent = notices.join(" ");
}

// ---- The legend ----

/** @param {string} background */
function patch(background) {
  const made = make("i");
  made.style.background = background;
  return made;
}

/** @param {string} name @param {number} colour */
const swatch = (name, colour) => make("span", patch(css(colour)), name);

/** @param {string} name @param {Scale} scale @param {number[]} ramp */
function colourBar(name, scale, ramp) {
  const high = (scale.isClipped ? "≥ " : "") + format(scale.high);
  return make("div", patch(`linear-gradient(to right, ${ramp.map(css)})`), make("span", format(scale.low)), make("span", name), make("span", high));
}

/** @param {Run} run @param {Frame} frame */
function showLegend(run, frame) {
  const { theme } = run, entries = [];
  if (frame.colourBy === "species") entries.push(...run.species.map((name, i) => swatch(name, theme.species[i])));
  if (frame.colourBy === "nothing") entries.push(swatch("agents", theme.ink));
  if (frame.colourBy === "heading") {
    const clockwiseFromUp = [1, 0, 3, 2, 1].map((stop) => css(theme.headings[stop]));
    entries.push(make("span", patch(`conic-gradient(${clockwiseFromUp})`), "colour shows heading"));
  }
  if (run.ground) entries.push(swatch(run.ground, theme.ground));
  if (run.hasExits) entries.push(swatch("exit", theme.exit));
  if (frame.sharedScale) entries.push(colourBar(frame.sharedScale.name, frame.sharedScale, theme.values));
  if (frame.field) entries.push(colourBar((run.dim === 3 ? "z-mean of " : "") + frame.field.name, frame.field, fieldRamp(theme, frame)));
  element("legend").replaceChildren(...entries);
}

// ---- Plots ----

/** @typedef {{x: (step: number) => number, y: (value: number) => number}} PlotAxes */

const PLOT = { left: 8, right: 8, top: 18, bottom: 20 }; // the margins

/** @param {Pen} pen @param {PlotAxes} axes @param {number} first @param {number} last @param {HTMLCanvasElement} canvas */
function drawStepAxis(pen, axes, first, last, { clientWidth: width, clientHeight: height }) {
  const spacing = Math.max(roundLength(Math.max(last - first, 1) / 2), 1), bottom = height - PLOT.bottom;
  pen.fillRect(PLOT.left, bottom, width - PLOT.left - PLOT.right, 0.5);
  const firstTick = Math.ceil(first / spacing) * spacing;
  for (let step = firstTick; step <= last; step += spacing) {
    const label = (step === firstTick ? "step " : "") + format(step), room = pen.measureText(label).width;
    pen.fillRect(axes.x(step) - 0.5, bottom, 1, 4);
    pen.fillText(label, clamp(axes.x(step) - room / 2, 4, width - room - 4), height - 5);
  }
}

/**
 * A line through the frames, over a band for the steps between them.
 * @param {Pen} pen @param {PlotAxes} axes @param {Frame[]} frames @param {number} metric
 */
function drawCurve(pen, { x, y }, frames, metric) {
  const line = new Path2D(), band = new Path2D();
  frames.forEach((frame, i) => {
    const value = frame.metrics[metric] ?? null, least = frame.least[metric] ?? null, most = frame.most[metric] ?? null;
    const before = frames[Math.max(i - 1, 0)];
    if (least !== null && most !== null) band.rect(x(before.step), y(most), x(frame.step) - x(before.step), y(least) - y(most));
    if (value === null) return;
    if (i === 0 || (before.metrics[metric] ?? null) === null) line.moveTo(x(frame.step), y(value));
    line.lineTo(x(frame.step), y(value));
  });
  Object.assign(pen, { globalAlpha: 0.4 }).fill(band);
  Object.assign(pen, { globalAlpha: 1, lineWidth: 1.5, lineJoin: "round", lineCap: "round" }).stroke(line);
}

/**
 * A metric that counts a species has that species' colour, and any other the colour of text.
 * @param {Run} run @param {Frame[]} frames @param {number} metric @param {(step: number) => void} seek
 * @returns {(now: Frame) => void} draws the plot with this frame marked
 */
function addPlot(run, frames, metric, seek) {
  const { name, meaning } = run.metrics[metric], reading = make("b"), canvas = document.createElement("canvas");
  element("plots").append(make("figure", make("figcaption", name, reading), make("p", meaning), canvas));
  const known = frames.flatMap((frame) => [frame.metrics[metric], frame.least[metric], frame.most[metric]].flatMap((value) => value ?? []));
  const least = Math.min(...known), most = Math.max(...known), low = Math.min(0, least), high = most > low ? most : low + 1;
  const first = frames[0].step, last = frames[frames.length - 1].step, steps = Math.max(last - first, 1);
  const range = known.length ? `least ${format(least)}, most ${format(most)}` : "no values";
  const colour = css(run.theme.species[run.species.indexOf(name)] ?? run.theme.ink);
  const plotWidth = () => canvas.clientWidth - PLOT.left - PLOT.right;
  /** @type {PlotAxes} */
  const axes = {
    x: (step) => PLOT.left + (plotWidth() * (step - first)) / steps,
    y: (value) => PLOT.top + ((canvas.clientHeight - PLOT.top - PLOT.bottom) * (high - value)) / (high - low),
  };
  canvas.setAttribute("role", "img");
  canvas.setAttribute("aria-label", `${name} from step ${format(first)} to ${format(last)}: ${range}`);
  canvas.onclick = (event) => seek(first + (steps * (event.offsetX - PLOT.left)) / plotWidth());
  const muted = getComputedStyle(canvas).getPropertyValue("--muted");
  return (now) => {
    const pen = penFor(canvas);
    Object.assign(pen, { fillStyle: muted, font: "11px system-ui, sans-serif" });
    pen.fillText(range, PLOT.left, 12);
    drawStepAxis(pen, axes, first, last, canvas);
    pen.fillRect(axes.x(now.step) - 0.5, PLOT.top, 1, canvas.clientHeight - PLOT.top - PLOT.bottom);
    drawCurve(Object.assign(pen, { fillStyle: colour, strokeStyle: colour }), axes, frames, metric);
    reading.textContent = format(now.metrics[metric]);
  };
}

// ---- Parameters ----

/** @param {Run} run @param {Frame} start @returns {(now: Frame) => void} shows a frame's values, and marks those that have changed */
function addParameters(run, start) {
  const cells = run.parameters.map(({ name, meaning }) => {
    const cell = make("td");
    element("parameters").append(make("tr", make("td", name, make("small", meaning)), cell));
    return cell;
  });
  return (now) =>
    cells.forEach((cell, i) => {
      const value = now.parameters[i] || "–", first = start.parameters[i] || value;
      const text = value === first ? value : `${value} (at first ${first})`;
      cell.classList.toggle("changed", value !== first);
      if (cell.textContent !== text) cell.textContent = text; // so that a selection stays
    });
}

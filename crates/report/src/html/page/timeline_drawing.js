// Paints the timeline. The work of a frame is bounded by the items in view, and by its pixels.

const [GUTTER, AXIS_HEIGHT, ROW_HEIGHT, BAR_HEIGHT] = [110, 24, 24, 20];

// Group titles and lanes, from top to bottom.
function timelineRows() {
  const unpack = ([name, packed]) => {
    const items = [];
    for (let at = 0, end = 0; at < packed.length;) {
      const [start, length, subject, count] = [
        end + packed[at++],
        packed[at++],
        packed[at++],
        packed[at++],
      ];
      end = start + length;
      items.push({ start, end, subject, count, busy: count > 1 ? packed[at++] : length });
    }
    return { name, items };
  };
  return run.timeline.groups.shown.flatMap((group) => [
    { title: group.name },
    ...group.lanes.map(unpack),
  ]);
}

function subjectOf(item) {
  const [kind, name, kernel] = run.timeline.subjects.shown[item.subject] ?? [
    "kernel",
    "(name left out)",
  ];
  return {
    kind,
    name: run.kernels.shown[kernel]?.short ?? name,
    colour: kind === "kernel" ? kernelColour(kernel) : kind,
  };
}

// The index of the first item that ends at or after `ns`.
function firstEndingAfter(items, ns) {
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (items[middle].end < ns) low = middle + 1;
    else high = middle;
  }
  return low;
}

function drawTimeline(canvas, { rows, from, to, scroll, selected }) {
  const [width, height, scale] = [canvas.clientWidth, canvas.clientHeight, devicePixelRatio];
  [canvas.width, canvas.height] = [width * scale, height * scale];
  const [pen, style, known] = [canvas.getContext("2d"), getComputedStyle(canvas), {}];
  const use = (colour) =>
    (pen.fillStyle = pen.strokeStyle = known[colour] ??= style.getPropertyValue(`--${colour}`));
  const x = (ns) => GUTTER + ((ns - from) / (to - from)) * (width - GUTTER);
  const frame = { pen, use, x, from, to, width };
  pen.scale(scale, scale);
  pen.textBaseline = "middle";
  pen.font = `12px ${style.fontFamily}`;
  const ticks = timeTicks(from, to, (width - GUTTER) / 130);
  use("well");
  ticks.forEach(([ns]) => pen.fillRect(Math.round(x(ns)), 0, 1, height));

  const first = Math.floor(scroll / ROW_HEIGHT);
  rows.slice(first, first + height / ROW_HEIGHT + 1).forEach((row, offset) => {
    const y = AXIS_HEIGHT + (first + offset) * ROW_HEIGHT - scroll + 2;
    if (row.items) drawLane(frame, row.items, y);
    if (row.title) (use("well"), pen.fillRect(0, y, width, BAR_HEIGHT));
    use(row.title ? "ink" : "soft");
    pen.fillText(row.title ?? row.name, 6, y + BAR_HEIGHT / 2, row.title ? width : GUTTER - 10);
    const item = first + offset === selected?.row && row.items[selected.item];
    if (item && item.end >= from && item.start <= to) {
      const [left, right] = [Math.max(x(item.start), GUTTER), Math.min(x(item.end), width)];
      use("ink");
      pen.lineWidth = 2;
      pen.strokeRect(left - 1, y - 1, right - left + 2, BAR_HEIGHT + 2);
    }
  });
  use("card");
  pen.fillRect(0, 0, width, AXIS_HEIGHT);
  use("soft");
  for (const [ns, label] of ticks) {
    pen.fillRect(Math.round(x(ns)), AXIS_HEIGHT - 16, 1, 14);
    if (x(ns) + 4 + pen.measureText(label).width < width)
      pen.fillText(label, x(ns) + 4, AXIS_HEIGHT / 2);
  }
}

// An item narrower than two pixels adds to its column, whose height shows how busy the lane was.
function drawLane({ pen, use, x, from, to, width }, items, y) {
  const [cover, heaviest, owners] = [new Float32Array(width + 1), new Float32Array(width + 1), []];
  const bar = (left, length, share) => {
    const tall = BAR_HEIGHT * Math.min(1, Math.max(share, 0.2));
    pen.fillRect(left, y + BAR_HEIGHT - tall, length, tall);
  };
  for (let at = firstEndingAfter(items, from); at < items.length && items[at].start <= to; at++) {
    const item = items[at];
    const [left, right] = [Math.max(x(item.start), GUTTER), Math.min(x(item.end), width - 0.01)];
    const share = item.end > item.start ? item.busy / (item.end - item.start) : 1;
    if (right - left < 2) {
      for (let column = Math.min(left, right) | 0; column <= right; column++) {
        const weight = Math.max(0, Math.min(right, column + 1) - Math.max(left, column)) * share;
        cover[column] += weight;
        if (weight >= heaviest[column]) [heaviest[column], owners[column]] = [weight, item];
      }
      continue;
    }
    const { kind, name, colour } = subjectOf(item);
    use(colour);
    bar(left, right - left - (right - left > 4 ? 0.75 : 0), share);
    if (item.count === 1 && right - left > 34) {
      const text = kind === "idle" ? duration(item.busy) : name;
      const fitting = Math.floor((text.length * (right - left - 10)) / pen.measureText(text).width);
      use(kind === "idle" ? "ink" : "on-colour");
      pen.fillText(
        fitting < text.length ? `${text.slice(0, Math.max(1, fitting - 1))}…` : text,
        left + 4,
        y + BAR_HEIGHT / 2,
        right - left - 6,
      );
    }
  }
  owners.forEach((item, column) => {
    const { kind, colour } = subjectOf(item);
    use(colour);
    if (kind === "idle") return cover[column] > 0.1 && bar(column, 1, cover[column]);
    // Brief work on its own would be a speck.
    const isAlone = !owners[column - 2] && !owners[column + 2];
    bar(column, isAlone ? 1.5 : 1, isAlone ? 1 : cover[column]);
  });
}

// Round times, with as many digits as tell them apart.
function timeTicks(from, to, count) {
  const power = 10 ** Math.floor(Math.log10(Math.max(1, (to - from) / Math.max(1, count))));
  const step =
    power *
    [1, 2, 5, 10].find((factor) => factor === 10 || (to - from) / (power * factor) <= count);
  const unit = Math.min(3, Math.floor(Math.log10(Math.max(1, to)) / 3));
  const digits = Math.max(0, 3 * unit - Math.floor(Math.log10(step)));
  const ticks = [];
  for (let ns = Math.ceil(from / step) * step; ns <= to && ticks.length < 100; ns += step) {
    ticks.push([ns, `${(ns / 1000 ** unit).toFixed(digits)} ${["ns", "µs", "ms", "s"][unit]}`]);
  }
  return ticks;
}

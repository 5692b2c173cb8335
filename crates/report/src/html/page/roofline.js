// A launch under its ceilings, on logarithmic axes.

function rooflineCard(charts, durationNs) {
  const body = html("div", roofline(charts[0][1], durationNs));
  const onchange = (event) =>
    body.replaceChildren(...roofline(charts[event.target.selectedIndex][1], durationNs));
  const choice =
    charts.length > 1 &&
    html(
      "select.control.small",
      { "aria-label": "Chart", onchange },
      charts.map(([title]) => html("option", title)),
    );
  return card(null, html("div.toolbar", html("h3", "Roofline"), choice), body);
}

function roofline(all, durationNs) {
  const points = all.filter(
    (it) =>
      it.operations > 0 && it.bytes > 0 && it.peak_byte_rate > 0 && it.peak_operation_rate > 0,
  );
  if (points.length > 0) return [rooflineChart(points), rooflineKeys(points)];
  // Without operations there is no place on the chart, but the memory roofs still apply.
  const gauge = (it) => ({
    name: it.memory,
    busy_pct: (1e11 * it.bytes) / durationNs / it.peak_byte_rate,
  });
  const byMemory = new Map(all.map((it) => [it.memory, gauge(it)]));
  return [
    html(
      "p.soft",
      "No arithmetic was counted, so only the memory roofs apply. Share of each peak:",
    ),
    gauges([...byMemory.values()]),
  ];
}

const pointColour = (points, point) =>
  `k${[...new Set(points.map((it) => it.memory))].sort().indexOf(point.memory) % KERNEL_COLOURS}`;

function rooflineKeys(points) {
  const byMemory = new Map(points.map((it) => [it.memory, it]));
  return html(
    "div.keys",
    [...byMemory.values()].map((it) =>
      html(
        "span",
        swatch(pointColour(points, it)),
        it.memory,
        html("span.soft", ` peak ${rate(it.peak_byte_rate, "B/s")}`),
      ),
    ),
  );
}

function rooflineChart(points) {
  const [width, height, left, bottom, top, right] = [580, 280, 62, 244, 10, 570];
  const intensity = (it) => it.operations / it.bytes;
  const ridge = (it) => it.peak_operation_rate / it.peak_byte_rate;
  const decades = (values) => [Math.log10(least(values)) - 0.6, Math.log10(greatest(values)) + 0.6];
  const across = decades(points.flatMap((it) => [intensity(it), ridge(it)]));
  const up = decades(points.flatMap((it) => [it.operation_rate, it.peak_operation_rate]));
  const place = (value, [low, high], from, to) =>
    from + ((Math.log10(value) - low) / (high - low)) * (to - from);
  const [x, y] = [
    (value) => place(value, across, left, right),
    (value) => place(value, up, bottom, top),
  ];
  const steps = ([low, high]) =>
    Array.from(
      { length: Math.floor(high) - Math.floor(low) },
      (_, step) => 10 ** (Math.floor(low) + 1 + step),
    ).filter((_, step) => step % Math.ceil((high - low) / 8) === 0);
  const line = (x1, y1, x2, y2, colour, more) =>
    svg("line", { x1, y1, x2, y2, stroke: `var(--${colour})`, ...more });
  const text = (at, anchor, label, kind = "soft") =>
    svg("text", { x: at[0], y: at[1], "text-anchor": anchor, class: kind }, label);
  const round = (value) =>
    value < 1 ? String(+value.toPrecision(1)) : rate(value, "").replace(/\.0+/, "");

  const slope = (it) => {
    const start = Math.max(10 ** across[0], 10 ** up[0] / it.peak_byte_rate);
    return line(
      x(start),
      y(start * it.peak_byte_rate),
      x(ridge(it)),
      y(it.peak_operation_rate),
      pointColour(points, it),
      { "stroke-width": 2 },
    );
  };
  const ceiling = (compute) => {
    const own = points.filter((it) => it.compute === compute);
    const peak = own[0].peak_operation_rate;
    return [
      line(x(least(own.map(ridge))), y(peak), right, y(peak), "ink", { "stroke-width": 2 }),
      text(
        [right, y(peak) - 5],
        "end",
        `${compute.length > 16 ? "peak at this mix of types," : compute} ${rate(peak, "OP/s")}`,
        "",
      ),
    ];
  };
  const dot = (it) => {
    const roof = Math.min(it.peak_operation_rate, intensity(it) * it.peak_byte_rate);
    const [cx, cy, colour] = [x(intensity(it)), y(it.operation_rate), pointColour(points, it)];
    return [
      line(cx, cy, cx, y(roof), colour, { "stroke-dasharray": "2 3" }),
      svg(
        "circle",
        { cx, cy, r: 5.5, fill: `var(--${colour})`, stroke: "var(--card)", "stroke-width": 1.5 },
        svg(
          "title",
          {},
          `${it.compute} against ${it.memory}: ${rate(it.operation_rate, "OP/s")} at ${+intensity(it).toPrecision(3)} operations a byte, ${percent(it.operation_rate / roof)} of its roof`,
        ),
      ),
    ];
  };
  return chart(
    width,
    height,
    "Roofline",
    steps(across).map((it) => [
      line(x(it), top, x(it), bottom, "well"),
      text([x(it), bottom + 15], "middle", round(it)),
    ]),
    steps(up).map((it) => [
      line(left, y(it), right, y(it), "well"),
      text([left - 6, y(it) + 4], "end", round(it)),
    ]),
    text([(left + right) / 2, height - 4], "middle", "operations per byte"),
    svg(
      "text",
      {
        transform: `translate(11 ${(top + bottom) / 2}) rotate(-90)`,
        "text-anchor": "middle",
        class: "soft",
      },
      "operations per second",
    ),
    points.map(slope),
    [...new Set(points.map((it) => it.compute))].map(ceiling),
    points.map(dot),
  );
}

// Each profiled launch: its verdict, and the charts that its data allows.

const launchView = {};

function launchesSection() {
  const choice = (launch, index) =>
    html(
      "label",
      html("input", { type: "radio", name: "launch", onchange: () => showLaunch(index) }),
      html("span.control.clip", { title: launch.short }, `${index + 1}. ${launch.short}`),
    );
  launchView.choices = html(
    "div.choices",
    { role: "radiogroup", "aria-label": "Launch" },
    run.launches.shown.map(choice),
  );
  launchView.body = html("div.launch");
  showLaunch(0);
  return html(
    "section",
    { id: "launches" },
    html("h2", "Profiled launches"),
    run.launches.count > 1 && launchView.choices,
    omitted(run.launches, "launches"),
    launchView.body,
  );
}

function showLaunch(index) {
  const { short, facts, duration_ns, spread_ns, verdict, notes, metrics, tables, picture } =
    run.launches.shown[index];
  const { rooflines, memory, pipes, stalls, cores, lines, lines_measure, advice } = picture;
  launchView.choices.children[index].firstChild.checked = true;
  const time = duration(duration_ns) + (spread_ns == null ? "" : ` ± ${duration(spread_ns)}`);
  const charts = [
    rooflines.length > 0 && rooflineCard(rooflines, duration_ns),
    memory.length > 0 && memoryCard(memory, duration_ns),
    pipes.length > 0 &&
      card(
        "Pipe use",
        gauges(pipes),
        pipes.some((it) => it.wait_pct != null) &&
          html(
            "div.keys",
            { style: "margin-top: 8px" },
            html("span", swatch("k0"), "busy"),
            html("span", swatch("idle"), "waiting"),
          ),
      ),
    (cores || stalls.length > 0) &&
      card(
        null,
        stalls.length > 0 && [html("h3", "What the threads wait for"), gauges(stalls, "k1")],
        cores && [html("h3", "Balance"), cores.groups.map((group) => balance(group, cores.unit))],
      ),
  ];
  launchView.body.replaceChildren();
  fill(launchView.body, {}, [
    card(
      null,
      html("h3", `${short}: ${time}`),
      html("p.soft", facts.filter(Boolean).join(" · ")),
      verdict && html("p", html("b", verdict)),
      advice.length + notes.length > 0 &&
        html(
          "ul",
          [...advice, ...notes].map((text) => html("li", text)),
        ),
    ),
    charts.some(Boolean) && html("div.cards", charts),
    lines.length > 0 && sourceCard(lines, lines_measure),
    tables.length > 0 &&
      html(
        "div.cards",
        tables.map(({ title, columns, rows, count }) =>
          card(
            title,
            html("div.compact", table(columns, rows)),
            omitted({ shown: rows, count }, "rows"),
          ),
        ),
      ),
    metrics.length > 0 &&
      html(
        "details.card",
        html("summary", `All ${metrics.length} metrics`),
        html(
          "div.metrics",
          metrics.map(([name, value]) =>
            html("div", html("span.clip", { title: name }, name), html("span.figure", value)),
          ),
        ),
      ),
  ]);
}

function gauges(list, colour = "k0") {
  return html(
    "div.gauges",
    list.map(({ name, busy_pct, wait_pct }) => [
      html("span", name),
      meter([busy_pct / 100, colour], [(wait_pct ?? 0) / 100, "idle"]),
      html("span.figure", percent(busy_pct / 100)),
    ]),
  );
}

function balance(cores, unit) {
  const values = cores.map((it) => it[1]);
  const [most, mean] = [greatest(values) || 1, sum(values) / values.length];
  if (cores.length <= 3) {
    return html(
      "div.gauges",
      { style: "margin-bottom: 8px" },
      cores.map(([name, value]) => [
        html("span", name),
        meter([value / most, "k2"]),
        html("span.figure", `${whole(value)} ${unit}`),
      ]),
    );
  }
  const [width, height] = [580, 64];
  const [step, y] = [width / cores.length, (value) => height * (1 - value / most)];
  const busiest = cores.find((it) => it[1] === most)?.[0] ?? "none";
  return [
    chart(
      width,
      height,
      `The ${unit} of each core`,
      cores.map(([name, value], at) =>
        svg(
          "rect",
          {
            x: at * step,
            y: y(value),
            width: step * 0.85,
            height: height - y(value),
            fill: `var(--${value > mean * 1.1 ? "k1" : "k2"})`,
          },
          svg("title", {}, `${name}: ${whole(value)} ${unit}`),
        ),
      ),
      svg("line", {
        x2: width,
        y1: y(mean),
        y2: y(mean),
        stroke: "var(--ink)",
        "stroke-dasharray": "4 3",
      }),
    ),
    html(
      "p.soft.small",
      { style: "margin-bottom: 12px" },
      `The busiest of ${cores.length} is ${busiest}, with ${whole(most)} ${unit}: ${percent(most / (mean || 1) - 1)} above the mean (dashed).`,
    ),
  ];
}

function sourceCard(lines, measure) {
  const hottest = greatest(lines.map((it) => it.share_pct)) || 1;
  const row = ({ file, number, text, share_pct, executions }, at) => [
    file !== lines[at - 1]?.file &&
      html("tr", html("th", "line"), html("th", "share"), html("th", "runs"), html("th", file)),
    html(
      "tr",
      {
        style: `background: color-mix(in srgb, var(--hot) ${(35 * share_pct) / hottest}%, transparent)`,
      },
      html("td.soft", String(number ?? "")),
      html("td", percent(share_pct / 100)),
      html("td", whole(executions)),
      html("td", text),
    ),
  ];
  return card(
    `Hot lines, by share of ${measure}`,
    html("div.source", { tabindex: 0 }, html("table", lines.map(row))),
  );
}

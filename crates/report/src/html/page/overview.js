// Where the time went, and what to try next.

function overviewSection() {
  const { about, devices, notes, timeline } = run;
  const idleNs = sum(devices.shown.map((it) => it[2] ?? 0));
  const busyNs = sum(devices.shown.map((it) => it[1]));
  const copies = (column) => sum(about.transfers.map((it) => it[column]));
  const tile = (label, value, detail) =>
    html(
      "div.card",
      html("span.soft", label),
      html("b", value),
      html("div.soft.small.clip", { title: detail }, detail),
    );
  const hasIdle = about.mode === "trace" && busyNs + idleNs > 0;
  return html(
    "section",
    { id: "overview", "aria-label": "Overview" },
    notes.shown.map((note) => html("p.note", note)),
    omitted(notes, "notes"),
    devices.count > 0 &&
      html(
        "div.tiles",
        tile(
          "Kernel time",
          duration(about.kernel_ns),
          `${counted(about.launches, "launch", "launches")} of ${counted(run.kernels.count, "kernel")}`,
        ),
        tile(
          "Transfers",
          duration(copies(3)),
          `${bytes(copies(2))} in ${counted(copies(1), "transfer")}`,
        ),
        hasIdle &&
          tile("Device busy", percent(busyNs / (busyNs + idleNs)), `${duration(idleNs)} idle`),
        run.launches.count > 0 &&
          tile(
            "Profiled",
            whole(run.launches.count),
            run.launches.count === 1 ? "launch" : "launches",
          ),
        tile(
          "First launch to last end",
          duration(timeline.span_ns),
          counted(about.processes, "process", "processes"),
        ),
        tile(
          devices.count === 1 ? "Device" : "Devices",
          whole(devices.count),
          devices.shown[0]?.[0],
        ),
      ),
    html(
      "div.cards",
      timeShares(hasIdle ? idleNs : 0),
      about.findings.length > 0 &&
        card("What to try next", html("ol.findings", about.findings.map(finding))),
    ),
  );
}

function timeShares(idleNs) {
  const named = run.kernels.shown
    .slice(0, 6)
    .map((kernel, index) => [kernel.short, kernel.stats.total_ns, kernelColour(index), index]);
  const others = run.kernels.count - named.length;
  const parts = [
    ...named,
    [
      counted(others, "other kernel"),
      others && run.about.kernel_ns - sum(named.map((it) => it[1])),
      "kernel",
    ],
    ["transfers", sum(run.about.transfers.map((it) => it[3])), "transfer"],
    ["idle", idleNs, "idle"],
  ].filter((part) => part[1] > 0);
  const totalNs = sum(parts.map((part) => part[1]));
  return (
    parts.length > 0 &&
    card(
      "Where the device's time went",
      html(
        "div.stack",
        { "aria-hidden": true },
        parts.map(([name, ns, colour]) =>
          html("span", {
            title: name,
            style: `flex: ${(1000 * ns) / totalNs}; background: var(--${colour})`,
          }),
        ),
      ),
      html(
        "div.legend",
        parts.map(([name, ns, colour, index]) => [
          html("span.clip", swatch(colour), index == null ? name : kernelLink(index)),
          html("span.figure.soft", duration(ns)),
          html("span.figure", percent(ns / totalNs)),
        ]),
      ),
    )
  );
}

function kernelLink(index) {
  const onclick = (event) => {
    event.preventDefault();
    showKernel(index);
  };
  return html("a", { href: "#kernels", onclick }, run.kernels.shown[index]?.short ?? "A kernel");
}

function launchLink(index) {
  const launch = run.launches.shown[index];
  return launch
    ? html("a", { href: "#launches", onclick: () => showLaunch(index) }, launch.short)
    : "A kernel";
}

function finding({ kernel, profile, title, detail, command }) {
  return html(
    "li",
    html(
      "b",
      kernel != null && [kernelLink(kernel), " "],
      profile != null && [launchLink(profile), " "],
      title,
    ),
    html("p.soft", detail),
    command && html("code", `kernscope ${command} -- ${run.about.quoted}`),
  );
}

function tablesSection() {
  const {
    about: { transfers },
    devices,
    ranges,
  } = run;
  const speed = (count, ns) => (ns > 0 ? `${bytes((count / ns) * 1e9)}/s` : "–");
  const cards = [
    ranges.count > 0 &&
      card(
        "Ranges",
        table(
          ["Range", "Count", "Host time", "Launches", "Kernel time"],
          ranges.shown
            .slice(0, 100)
            .map(([name, count, hostNs, launches, ns]) => [
              name,
              whole(count),
              duration(hostNs),
              whole(launches),
              duration(ns),
            ]),
        ),
        omitted({ shown: ranges.shown.slice(0, 100), count: ranges.count }, "ranges"),
      ),
    transfers.length > 0 &&
      card(
        "Transfers",
        table(
          ["Kind", "Count", "Bytes", "Total", "Rate"],
          transfers.map(([kind, count, size, ns]) => [
            kind,
            whole(count),
            bytes(size),
            duration(ns),
            speed(size, ns),
          ]),
        ),
      ),
    devices.count > 0 &&
      card(
        "Devices",
        table(
          ["Device", "Busy", "Idle"],
          devices.shown.map(([name, busyNs, idleNs]) => [name, duration(busyNs), duration(idleNs)]),
        ),
        omitted(devices, "devices"),
      ),
  ];
  return (
    cards.some(Boolean) &&
    html("section", { "aria-label": "Ranges, transfers and devices" }, html("div.cards", cards))
  );
}

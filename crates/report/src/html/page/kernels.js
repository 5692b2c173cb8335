// The table of kernels.

const KERNEL_COLUMNS = [
  ["Kernel", (it) => it.short],
  ["Launches", (it) => it.stats.launches],
  ["Total", (it) => it.stats.total_ns],
  ["Share", (it) => it.stats.share],
  ["Median", (it) => it.stats.median_ns],
  ["p95", (it) => it.stats.p95_ns],
  ["Shortest to longest", (it) => it.stats.max_ns / it.stats.min_ns],
];
const FIRST_ROWS = 15;
const kernelView = { column: 2, descending: true, search: "", rows: FIRST_ROWS, opened: new Set() };

function kernelsSection() {
  const oninput = (event) =>
    updateKernels({ search: event.target.value.toLowerCase(), rows: FIRST_ROWS });
  const sortBy = (column) =>
    updateKernels({
      column,
      descending: column === kernelView.column ? !kernelView.descending : column > 0,
    });
  kernelView.headers = KERNEL_COLUMNS.map(([title], column) =>
    html("th", html("button", { onclick: () => sortBy(column) }, title)),
  );
  kernelView.body = html("tbody");
  kernelView.footer = html("div.status.soft.small", { role: "status" });
  kernelView.input = html("input.control", {
    type: "search",
    placeholder: "Search ( / )",
    "aria-label": "Search kernels",
    oninput,
  });
  updateKernels({});
  return html(
    "section",
    { id: "kernels" },
    html("div.toolbar", html("h2", "Kernels"), kernelView.input),
    card(
      null,
      html(
        "div.scroll",
        html("table", html("thead", html("tr", kernelView.headers)), kernelView.body),
      ),
      kernelView.footer,
      omitted(run.kernels, "kernels"),
    ),
  );
}

function updateKernels(change) {
  const { column, descending, search, rows, headers, body, footer } = Object.assign(
    kernelView,
    change,
  );
  const key = ([, kernel]) => KERNEL_COLUMNS[column][1](kernel) || 0;
  const matches = ([, it]) =>
    [it.short, it.name, it.symbol].some((name) => name?.toLowerCase().includes(search));
  const found = [...run.kernels.shown.entries()].filter(matches);
  found.sort(
    (a, b) =>
      (column === 0 ? a[1].short.localeCompare(b[1].short) : key(a) - key(b)) *
      (descending ? -1 : 1),
  );
  headers.forEach((header) => header.removeAttribute("aria-sort"));
  headers[column].setAttribute("aria-sort", descending ? "descending" : "ascending");
  body.replaceChildren(
    ...found.slice(0, rows).flatMap(([index, kernel]) => kernelRows(kernel, index)),
  );
  const showMore = () => {
    updateKernels({ rows: rows + 200 });
    focusKernel(found[rows][0]);
  };
  footer.replaceChildren(
    found.length > rows
      ? html("button.control", { onclick: showMore }, `Show more of the ${whole(found.length)}`)
      : counted(found.length, "kernel"),
  );
}

function focusKernel(index) {
  document.getElementById(`kernel${index}`)?.focus();
}

function showKernel(index) {
  kernelView.input.value = "";
  kernelView.opened.add(index);
  updateKernels({
    column: 2,
    descending: true,
    search: "",
    rows: Math.max(kernelView.rows, index + 1),
  });
  focusKernel(index);
  document.activeElement.scrollIntoView({ block: "center" });
}

function statCells({ launches, total_ns, share, median_ns, p95_ns }, colour) {
  return [
    whole(launches),
    duration(median_ns == null ? null : total_ns),
    [percent(share), meter([share, colour])],
    duration(median_ns),
    duration(p95_ns),
  ];
}

function kernelRows(kernel, index) {
  const [isOpen, colour] = [kernelView.opened.has(index), kernelColour(index)];
  const onclick = () => {
    kernelView.opened[isOpen ? "delete" : "add"](index);
    updateKernels({});
    focusKernel(index);
  };
  const variants =
    kernel.variant_count > 1 ? counted(kernel.variant_count, "variant") : kernel.variants[0].sizes;
  const row = html(
    "tr",
    html(
      "td",
      html(
        "button.clip",
        {
          id: `kernel${index}`,
          "aria-expanded": String(isOpen),
          title: kernel.name ?? kernel.short,
          onclick,
        },
        swatch(colour),
        kernel.short,
        html("span.soft.small", ` \u2002${variants}`),
      ),
    ),
    statCells(kernel.stats, colour).map((cell) => html("td", cell)),
    html("td", histogram(kernel, colour, 160, 22)),
  );
  return isOpen
    ? [
        row,
        html(
          "tr.opened",
          html("td", { colspan: KERNEL_COLUMNS.length }, kernelDetails(kernel, colour)),
        ),
      ]
    : [row];
}

function kernelDetails(kernel, colour) {
  const label = ({ sizes, build }) => sizes + (build ? `, build ${build.slice(0, 8)}` : "");
  const { min_ns, max_ns } = kernel.stats;
  return [
    [kernel.name, kernel.symbol].map((name) => name && html("p", html("code", name))),
    min_ns != null &&
      html(
        "div",
        { style: "width: 640px; max-width: 100%; margin: 8px 0" },
        histogram(kernel, colour, 640, 90),
        html(
          "div.keys.soft",
          { style: "justify-content: space-between" },
          html("span", duration(min_ns)),
          html("span", "launches by duration, on a logarithmic axis"),
          html("span", duration(max_ns)),
        ),
      ),
    kernel.variant_count > 1 &&
      table(
        ["Global / local size", ...KERNEL_COLUMNS.slice(1, -1).map((it) => it[0])],
        kernel.variants.map((it) => [label(it), ...statCells(it.stats, colour)]),
      ),
    omitted({ shown: kernel.variants, count: kernel.variant_count }, "variants"),
  ];
}

function histogram({ histogram: bins, stats: { min_ns, max_ns } }, colour, width, height) {
  const [most, step] = [greatest(bins), width / bins.length];
  const edge = (bin) =>
    duration(Math.max(min_ns, 1) * (max_ns / Math.max(min_ns, 1)) ** (bin / bins.length));
  const bar = (count, bin) => {
    // A lone slow launch must not vanish beside a million others.
    const tall = Math.max(2, (height * count) / most);
    return (
      count > 0 &&
      svg(
        "rect",
        {
          x: bin * step,
          y: height - tall,
          width: step - 1,
          height: tall,
          fill: `var(--${colour})`,
        },
        svg(
          "title",
          {},
          `${edge(bin)} to ${edge(bin + 1)}: ${counted(count, "launch", "launches")}`,
        ),
      )
    );
  };
  const label = `Durations from ${duration(min_ns)} to ${duration(max_ns)}`;
  return svg(
    "svg",
    { class: "histogram", width, height, role: "img", "aria-label": label },
    svg("rect", { y: height - 1, width, height: 1, fill: "var(--line)" }),
    bins.map(bar),
  );
}
